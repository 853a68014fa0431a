import { useDeferredValue, useMemo } from "react";
import type { Schemas } from "../api/client";
import { Disclosure } from "../components/Disclosure";
import { type Annotations, AnnotationsContext, patternOf } from "../markdown/annotations";
import type { FoundCitation } from "../markdown/citations";
import { Markdown } from "../markdown/Markdown";
import { FileChip } from "./FileChip";
import { sourceName, Waiting } from "./Grounding";
import type { Live } from "./live";
import { openPanel } from "./panel";
import { ToolCard } from "./ToolCard";
import type { Message, Part } from "./tree";

/** For each part, the sentences or runs of sentences for which the check found a source. */
function foundCitations(parts: Part[], supported: Schemas["Supported"][]): FoundCitation[][] {
  let offset = 0; // the check counts code points, through all the text parts
  return parts.map((part) => {
    if (part.type !== "text") return [];
    const units = [0];
    for (const character of part.text) units.push((units.at(-1) ?? 0) + character.length);
    const found: FoundCitation[] = [];
    for (const sentence of supported) {
      const [start, end] = [units[sentence.start - offset], units[sentence.end - offset]];
      if (start === undefined || end === undefined) continue;
      const last = found.at(-1);
      if (last?.source === sentence.source && /^ *$/.test(part.text.slice(last.end, start))) found.pop();
      found.push({ start, end, source: sentence.source });
    }
    offset += units.length - 1;
    return found;
  });
}

export function AnswerBody({ message, live }: { message: Message; live: Live | null }) {
  // Marking a long answer touches every block of it, so that is done in the background.
  const check = useDeferredValue(message.answer?.check);
  const sources = useDeferredValue(message.answer?.grounding?.sources);
  const { parts } = message;
  const found = useMemo(() => check && foundCitations(parts, check.supported), [parts, check]);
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
            return <Markdown key={index} text={part.text} streaming={growing} found={found?.[index]} />;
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
