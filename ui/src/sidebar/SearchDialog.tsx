import { useCallback, useState } from "react";
import useSWRInfinite from "swr/infinite";
import { api, dataOf, type Schemas } from "../api/client";
import { Failure } from "../components/Banner";
import { Dialog } from "../components/Dialog";
import { useListbox } from "../components/useListbox";
import { day } from "../lib/format";
import { useDebounced } from "../lib/hooks";
import { useProfile } from "../lib/preferences";
import { navigate } from "../lib/route";
import { useConversations } from "./conversations";

const RECENT = 8;

export function SearchDialog({ onClose }: { onClose: () => void }) {
  const [text, setText] = useState("");
  const q = useDebounced(text.trim(), 120);
  const profile = useProfile();
  const { data, error, isLoading, setSize } = useSWRInfinite(
    (_, before: Schemas["ConversationHits"] | null) =>
      q && before?.next_offset !== null ? { profile, q, offset: before?.next_offset } : null,
    ({ q, offset }) => dataOf(api.GET("/api/conversations/search", { params: { query: { q, offset } } })),
    { keepPreviousData: true, dedupingInterval: 0, revalidateAll: true, revalidateOnMount: true },
  );
  // A conversation that gets a message between two pages can be in both.
  const found = [
    ...new Map(data?.flatMap((page) => page.hits).map((hit) => [hit.conversation.id, hit])).values(),
  ];
  const pages = data?.length ?? 0;
  const fetchMoreInSight = useCallback(
    (end: HTMLElement | null) => {
      if (!end) return;
      const observer = new IntersectionObserver((seen) => seen.at(-1)?.isIntersecting && setSize(pages + 1), {
        root: end.closest(".overflow-y-auto"),
        rootMargin: "300px",
      });
      observer.observe(end);
      return () => observer.disconnect();
    },
    [pages, setSize],
  );
  const recent = useConversations((list) => list.items)?.slice(0, RECENT) ?? [];
  const hits = q ? found : recent.map((conversation) => ({ conversation, message_id: null, snippet: [] }));
  // Until the words have been searched for, the list is that of earlier ones.
  const current = q === text.trim() && !isLoading;
  const listbox = useListbox(hits, ({ conversation, message_id }) => {
    navigate("c", conversation.id, ...(message_id ? [String(message_id)] : []));
    onClose();
  });

  return (
    <Dialog title="Search conversations" onClose={onClose}>
      <input
        className="input"
        role="combobox"
        aria-expanded={hits.length > 0}
        aria-label="Search conversations"
        placeholder="Words from a title or a message"
        value={text}
        onChange={(event) => setText(event.target.value)}
        onKeyDown={(event) => (event.key !== "Enter" || current) && listbox.onKeyDown(event)}
        {...listbox.field}
      />
      <div className="mt-3">
        <Failure error={error} />
        {q && data && !found.length && (
          <p className="py-6 text-center text-muted">No conversation has these words.</p>
        )}
        <div {...listbox.list("Conversations")}>
          {hits.map(({ conversation, message_id, snippet }, index) => (
            <div key={conversation.id} className="menu-item block" {...listbox.option(index)}>
              <div className="flex items-baseline justify-between gap-3">
                <span className="truncate font-medium">{conversation.title}</span>
                <span className="shrink-0 text-xs text-muted">{day(conversation.updated_at)}</span>
              </div>
              {message_id && (
                <p className="line-clamp-2 text-[13px] wrap-anywhere text-muted">
                  {snippet.map(({ text, match }, place) =>
                    match ? (
                      <mark key={place} className="bg-transparent font-semibold text-ink">
                        {text}
                      </mark>
                    ) : (
                      text
                    ),
                  )}
                </p>
              )}
            </div>
          ))}
        </div>
        {q && data?.at(-1)?.next_offset && (
          <p key={found.length} ref={fetchMoreInSight} className="py-3 text-center text-muted">
            Finding more…
          </p>
        )}
      </div>
    </Dialog>
  );
}
