/** What can be done with a table in an answer: see it as a chart, and save it. */
import { ChartBar, Download } from "lucide-react";
import type { Token, Tokens } from "marked";
import { type ReactNode, useState } from "react";
import { download } from "../api/client";

const FIGURE = /^-?\d{1,3}(,\d{3})*(\.\d+)?$|^-?\d+(\.\d+)?$/;
const MOST_BARS = 400;

const plain = (tokens: Token[]): string =>
  tokens
    .map((token) =>
      "tokens" in token && token.tokens ? plain(token.tokens) : "text" in token ? token.text : token.raw,
    )
    .join("");

/** A spreadsheet would run text that begins like a formula. */
function csvCell(text: string, isFigure: boolean) {
  if (isFigure) return text.replaceAll(",", "");
  const safe = /^[=+\-@]/.test(text) && !FIGURE.test(text) ? `'${text}` : text;
  return /[",;]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

function save(header: string[], rows: string[][], figures: boolean[]) {
  const lines = [header, ...rows].map((row, at) =>
    row.map((text, n) => csvCell(text, at > 0 && !!figures[n])).join(","),
  );
  // Excel reads the file as UTF-8 only if it begins with this mark.
  const data = new Blob([`\ufeff${lines.join("\r\n")}\r\n`], { type: "text/csv" });
  download(Promise.resolve({ data }), "table.csv");
}

function Bars({ title, labels, figures }: { title: string; labels: string[]; figures: string[] }) {
  const values = figures.map((text) => Number(text.replaceAll(",", "")));
  const least = Math.min(0, ...values);
  const span = Math.max(0, ...values) - least || 1;
  const percent = (length: number) => `${(100 * length) / span}%`;
  return (
    <figure aria-label={`Chart of ${title}`} className="card px-4 py-3 text-[13px]">
      <figcaption className="mb-2 font-medium">{title}</figcaption>
      <div className="grid grid-cols-[fit-content(40%)_1fr_auto] items-center gap-x-3 gap-y-1">
        {values.map((value, at) => (
          <div key={at} className="contents">
            <span dir="auto" className="truncate" title={labels[at]}>
              {labels[at]}
            </span>
            <span>
              <span
                className="block h-4 min-w-px rounded-xs bg-accent"
                style={{
                  width: percent(Math.abs(value)),
                  marginInlineStart: percent(Math.min(0, value) - least),
                }}
              />
            </span>
            <span className="text-end text-muted tabular-nums">{figures[at]}</span>
          </div>
        ))}
      </div>
    </figure>
  );
}

export function TableTools({ table, children }: { table: Tokens.Table; children: ReactNode }) {
  const [charted, setCharted] = useState(false);
  if (table.rows.length < 2) return children;
  const [header = [], ...rows] = [table.header, ...table.rows].map((row) =>
    row.map((cell) => plain(cell.tokens)),
  );
  const cells = (n: number) => rows.map((row) => row[n] ?? "");
  const figures = header.map(
    (_, n) => cells(n).some(Boolean) && cells(n).every((text) => !text || FIGURE.test(text)),
  );
  // Groups come first and their figures after. The first column is a group even if it holds years.
  const groups = Math.max(1, figures.lastIndexOf(false) + 1);
  const canChart = groups < header.length && groups <= 3 && rows.length <= MOST_BARS;
  const labels = rows.map((row) => row.slice(0, groups).join(", "));
  return (
    <div className="space-y-1">
      {charted && canChart
        ? header
            .slice(groups)
            .map((title, n) => <Bars key={n} title={title} labels={labels} figures={cells(groups + n)} />)
        : children}
      <div className="flex justify-end">
        {canChart && (
          <button
            type="button"
            className="chip aria-pressed:bg-soft aria-pressed:text-ink"
            aria-pressed={charted}
            onClick={() => setCharted(!charted)}
          >
            <ChartBar /> Chart
          </button>
        )}
        <button type="button" className="chip" onClick={() => save(header, rows, figures)}>
          <Download /> Save as CSV
        </button>
      </div>
    </div>
  );
}
