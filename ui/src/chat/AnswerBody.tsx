import { useDeferredValue, useMemo } from "react";
import type { Schemas } from "../api/client";
import { Disclosure } from "../components/Disclosure";
import { type Annotations, AnnotationsContext, patternOf } from "../markdown/annotations";
import { foundCitation } from "../markdown/lexer";
import { Markdown } from "../markdown/Markdown";
import { FileChip } from "./FileChip";
import { sourceName, Waiting } from "./Grounding";
import type { Live } from "./live";
import { openPanel } from "./panel";
import { ToolCard } from "./ToolCard";
import type { Message, Part } from "./tree";

/** Cites the source that the check found after each sentence, or run of sentences, that cites none. */
function withFoundCitations(parts: Part[], supported: Schemas["Supported"][]): Part[] {
  let offset = 0; // the check counts code points through all the text parts
  return parts.map((part) => {
    if (part.type !== "text") return part;
    const characters = [...part.text];
    const slice = (start: number, end: number) => characters.slice(start - offset, end - offset).join("");
    const ends = new Map<number, string>();
    supported.forEach(({ start, end, source }, index) => {
      if (start < offset || end > offset + characters.length) return;
      const next = supported[index + 1];
      const runsOn = next?.source === source && /^ *$/.test(slice(end, next.start));
      const citedOrBlock = /\[\d+(, ?\d+)*\]|```|~~~|\$\$|\\\]/.test(slice(start, end));
      if (!runsOn && !citedOrBlock) ends.set(end - offset - 1, foundCitation(source));
    });
    offset += characters.length;
    return {
      ...part,
      text: characters.map((character, index) => character + (ends.get(index) ?? "")).join(""),
    };
  });
}

export function AnswerBody({ message, live }: { message: Message; live: Live | null }) {
  // Marking a long answer touches every block of it, so that is done in the background.
  const check = useDeferredValue(message.answer?.check);
  const sources = useDeferredValue(message.answer?.grounding?.sources);
  const parts = useMemo(
    () => (check?.supported.length ? withFoundCitations(message.parts, check.supported) : message.parts),
    [message.parts, check],
  );
  const annotations = useMemo<Annotations>(
    () => ({
      sources: new Map(sources?.map((source) => [source.number, sourceName(source)])),
      openSource(number) {
        const source = sources?.find((source) => source.number === number);
        if (source) openPanel({ show: "source", source });
      },
      unsupported: patternOf(check?.unsupported.map((claim) => claim.text) ?? []),
    }),
    [sources, check],
  );
  const results = parts.filter((part) => part.type === "tool_result");
  const calls = parts.filter((part) => part.type === "tool_call");
  const waiting = live && [undefined, "tool_result"].includes(parts.at(-1)?.type);

  return (
    <AnnotationsContext value={annotations}>
      {parts.map((part, index) => {
        const growing = live !== null && index === parts.length - 1;
        switch (part.type) {
          case "text":
            return <Markdown key={index} text={part.text} streaming={growing} />;
          case "reasoning":
            return <Reasoning key={index} text={part.text} growing={growing} />;
          case "tool_call": {
            // Some servers give every round's calls the same ids, so a result is looked for after its call.
            const result = results.find(
              (result) => result.tool_call_id === part.id && parts.indexOf(result) > index,
            );
            return <ToolCard key={index} call={part} result={result} live={live} />;
          }
          case "tool_result":
            if (calls.some((call) => call.id === part.tool_call_id)) return null;
            return (
              <ToolCard key={index} call={{ ...part, id: part.tool_call_id }} result={part} live={null} />
            );
          default:
            return <FileChip key={index} file={part} />;
        }
      })}
      {waiting && <Waiting doing={live.doing} sources={parts.length ? [] : (sources ?? [])} />}
    </AnnotationsContext>
  );
}

function Reasoning({ text, growing }: { text: string; growing: boolean }) {
  return (
    <Disclosure
      summary={growing ? <span className="motion-safe:animate-pulse">Thinking…</span> : "Reasoning"}
    >
      <div className="border-s-2 ps-4 text-muted *:text-sm *:leading-6">
        <Markdown text={text} streaming={growing} />
      </div>
    </Disclosure>
  );
}
