import { ReceiptText, RefreshCw, ThumbsDown } from "lucide-react";
import { memo } from "react";
import { Banner } from "../components/Banner";
import { CopyButton } from "../components/CopyButton";
import { GuardedButton } from "../components/GuardedButton";
import { IconButton } from "../components/IconButton";
import { href } from "../lib/route";
import { AnswerBody } from "./AnswerBody";
import { ConfidenceBadge, NotFound, Sources, WebUse } from "./Grounding";
import { MemoryOffer } from "./MemoryOffer";
import { Branches, type MessageProps, RememberButton } from "./MessageActions";
import { openPanel } from "./panel";
import { regenerate, useSession } from "./session";
import { type Message, pathTo, textOf } from "./tree";
import { WebOffer } from "./WebOffer";

export const Answer = memo(({ message: saved, branches, last }: MessageProps) => {
  const live = useSession(({ live }) => (live?.message.id === saved.id ? live : null));
  const message = live?.message ?? saved;
  const { answer } = message;
  const web = answer?.grounding?.web;
  return (
    <article
      id={`message-${message.id}`}
      aria-label="Answer"
      aria-busy={!!live}
      className="message group space-y-3 pt-1"
    >
      {web && <WebUse {...web} />}
      {answer?.notices.map((notice, index) => (
        <Banner key={index} tone="info">
          {notice.message}
          {notice.code === "past_withheld" && last && !live && (
            <GuardedButton
              className="link ms-1 font-medium"
              onClick={() => regenerate(message.id, { past_conversations: true })}
            >
              Send it the parts that match
            </GuardedButton>
          )}
        </Banner>
      ))}
      <AnswerBody key={message.id} message={message} live={live} />
      {live?.reconnecting && (
        <Banner tone="warn">The connection to agent-smith was lost. Reconnecting…</Banner>
      )}
      {!live && (
        <>
          <Ending message={message} />
          {answer?.check && (
            <NotFound check={answer.check} retry={() => regenerate(message.id, { more_evidence: true })} />
          )}
          {answer && <Sources answer={answer} />}
          {last && web?.status === "offered" && web.query && (
            <WebOffer key={message.id} answerId={message.id} offered={web.query} />
          )}
          {answer?.grounding?.memory_offer && <MemoryOffer fact={answer.grounding.memory_offer} />}
          <Footer message={message} branches={branches} last={last} />
        </>
      )}
    </article>
  );
});

/** An answer that is not whole never looks whole. */
function Ending({ message: { id, status, parts, answer } }: { message: Message }) {
  const retry = (
    <button type="button" className="link font-medium" onClick={() => regenerate(id)}>
      Try again
    </button>
  );
  if (status === "failed") {
    return (
      <Banner tone="danger">
        {answer?.error?.message ?? "The answer failed."}
        <div className="mt-1 flex gap-4">
          {retry}
          <a className="link font-medium" href={href("models")}>
            Check models
          </a>
        </div>
      </Banner>
    );
  }
  if (status === "interrupted")
    return <Banner tone="warn">This answer was cut off before its end. {retry}</Banner>;
  if (status === "stopped") return <p className="text-[13px] text-muted">You stopped this answer.</p>;
  if (answer?.reason === "length")
    return <Banner tone="warn">The answer stopped at a limit, so it is incomplete.</Banner>;
  if (answer?.reason === "content_filter")
    return <Banner tone="warn">The provider's content filter ended this answer.</Banner>;
  if (!parts.some((part) => part.type !== "reasoning"))
    return <Banner tone="warn">The model wrote no answer. {retry}</Banner>;
  return null;
}

function Footer({ message, branches, last }: MessageProps) {
  const { id, parent_id, answer } = message;
  const text = textOf(message.parts);
  const speed = answer?.tokens_per_second;

  function correct() {
    const asked = pathTo(useSession.getState().messages, parent_id).filter(({ role }) => role === "user");
    openPanel({ show: "correction", questions: asked.map(({ parts }) => textOf(parts)), answer: text });
  }

  return (
    <div className="flex flex-wrap items-center gap-x-2 gap-y-1">
      {answer?.grounding?.confidence && (
        <ConfidenceBadge band={answer.grounding.confidence} marked={!!answer.check?.unsupported.length} />
      )}
      <div className="flex first:-ms-1">
        <Branches message={message} branches={branches} />
        {text && <CopyButton label="Copy" text={text} />}
        <IconButton icon={RefreshCw} label="Regenerate" onClick={() => regenerate(id)} />
        {text && <RememberButton text={text} />}
        {text && <IconButton icon={ThumbsDown} label="This was wrong" onClick={correct} />}
      </div>
      {answer?.has_receipt && (
        <button
          type="button"
          className="chip -ms-2 rounded-lg px-2"
          onClick={() => openPanel({ show: "receipt", messageId: id })}
        >
          <ReceiptText /> <span className="max-sm:sr-only">Why this answer</span>
        </button>
      )}
      <span className={`ms-auto truncate text-xs text-muted ${last ? "" : "on-hover"}`}>
        {[answer?.model?.name, speed && `${speed.toFixed(speed < 10 ? 1 : 0)} tokens/s`]
          .filter(Boolean)
          .join(" · ")}
      </span>
    </div>
  );
}
