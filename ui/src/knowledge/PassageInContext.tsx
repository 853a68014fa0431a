import { useMemo, useState } from "react";
import { LongText, reveal } from "../components/LongText";
import { StreamLexer } from "../markdown/lexer";
import { Markdown } from "../markdown/Markdown";

const LONGEST_FORMATTED = 300_000;
const CONTEXT = 6000;

/** The blocks that hold the passage, and those around it. Null if they would highlight far more than it. */
function around(text: string, start: number, end: number) {
  if (text.length > LONGEST_FORMATTED) return null;
  const edges = [0];
  for (const { raw } of new StreamLexer().lex(text, false)) edges.push((edges.at(-1) ?? 0) + raw.length);
  const from = edges.findLast((edge) => edge <= start) ?? 0;
  const to = edges.find((edge) => edge >= end) ?? text.length;
  if (edges.at(-1) !== text.length || to - from > 1.25 * (end - start) + 80) return null;
  const first = edges.find((edge) => edge >= from - CONTEXT);
  const last = edges.findLast((edge) => edge <= to + CONTEXT);
  return { before: text.slice(first, from), passage: text.slice(from, to), after: text.slice(to, last) };
}

/** The passage's rows under their header, if it is part of a table. */
function rowsAt(text: string, start: number, end: number) {
  const earlier = text.slice(0, start).split("\n");
  const above = earlier.slice(earlier.findLastIndex((line) => line && line[0] !== "|") + 1, -1);
  const header = above.slice(above.lastIndexOf("") + 1).slice(0, 2);
  const rows = (earlier.at(-1) + text.slice(start, end)).trimEnd().split("\n");
  const table = [...header, ...rows];
  if (!/^[|: -]+$/.test(table[1] ?? "") || rows.some((row) => row[0] !== "|")) return null;
  return { before: "", passage: table.join("\n"), after: "" };
}

/** A passage, highlighted in its document. */
export function PassageInContext({ text, start, end }: { text: string; start: number; end: number }) {
  const blocks = useMemo(() => around(text, start, end) ?? rowsAt(text, start, end), [text, start, end]);
  const [plain, setPlain] = useState(false);
  if (plain || !blocks) return <LongText text={text} passage={[start, end]} />;
  return (
    <div className="space-y-3.5">
      <Markdown text={blocks.before} />
      <mark
        ref={reveal}
        className="-mx-3 block rounded-e-lg border-s-2 border-accent bg-accent-soft/60 py-2 ps-2.5 pe-3 text-ink"
      >
        <Markdown text={blocks.passage} />
      </mark>
      <Markdown text={blocks.after} />
      <button type="button" className="button mt-4 w-full" onClick={() => setPlain(true)}>
        Show the whole file as plain text
      </button>
    </div>
  );
}
