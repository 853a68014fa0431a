import { ArrowDown } from "lucide-react";
import { startTransition, useEffect, useMemo, useState } from "react";
import { IconButton } from "../components/IconButton";
import { href } from "../lib/route";
import { Answer } from "./Answer";
import { Question } from "./Question";
import { lookAt, useSession } from "./session";
import { childrenByParent, pathTo } from "./tree";
import { useFollow } from "./useFollow";

const BATCH = 6;

/** `soughtId` is a message to show, such as a search's match. */
export function Thread({ soughtId }: { soughtId?: number }) {
  const messages = useSession((session) => session.messages);
  const leafId = useSession((session) => session.leafId);
  const sending = useSession((session) => session.sending);
  const branch = useMemo(() => pathTo(messages, leafId), [messages, leafId]);
  const children = useMemo(() => childrenByParent(messages), [messages]);
  const { viewport, content, away, follow, show } = useFollow();

  // The end of a long conversation is drawn at once, and the rest in steps too short to be felt.
  const [hidden, setHidden] = useState(() => Math.max(0, branch.length - BATCH));
  useEffect(() => {
    if (hidden) startTransition(() => setHidden(Math.max(0, hidden - BATCH)));
  }, [hidden]);

  // Both when it is sent and when it is drawn: in between, the message box shrinks and moves the view.
  useEffect(() => {
    if (!sending) return;
    follow();
    return follow;
  }, [sending, follow]);

  useEffect(() => lookAt(soughtId), [soughtId]);

  const soughtIsDrawn = !hidden && branch.some(({ id }) => id === soughtId);
  useEffect(() => {
    const sought = soughtIsDrawn && document.getElementById(`message-${soughtId}`);
    if (sought) show(sought);
  }, [soughtId, soughtIsDrawn, show]);

  return (
    <div className="faded-edges relative min-h-0 flex-1">
      <div
        ref={viewport}
        // The browser's own corrections for changing heights would pass for the reader scrolling up.
        className={`relative h-full overflow-y-auto [scrollbar-gutter:stable_both-edges] ${away ? "" : "[overflow-anchor:none]"}`}
        data-testid="thread"
      >
        <div ref={content} className="mx-auto max-w-3xl px-3 pt-4 pb-8">
          {branch.slice(hidden).map((message) => {
            const siblings = children.get(message.parent_id) ?? [];
            const Message = message.role === "user" ? Question : Answer;
            return (
              <Message
                // Keyed by place, so the focus stays on the arrows while they walk the branches.
                key={message.parent_id ?? 0}
                message={message}
                branches={siblings.length > 1 ? siblings : undefined}
                last={message.id === leafId}
              />
            );
          })}
        </div>
      </div>
      {away && (
        <IconButton
          icon={ArrowDown}
          label="Scroll to the end"
          className="absolute bottom-3 left-1/2 -translate-x-1/2 rounded-full border bg-raised shadow-float"
          onClick={follow}
        />
      )}
    </div>
  );
}

export function OtherBranchNote() {
  const id = useSession((session) => session.currentLeafId !== undefined && session.id);
  if (!id) return null;
  return (
    <p className="bg-soft px-4 py-1.5 text-center text-[13px]">
      This is another version of the conversation.{" "}
      <a className="link font-medium" href={href("c", id)}>
        Back to the current one
      </a>
    </p>
  );
}
