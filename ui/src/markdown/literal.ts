/** Keeps as written what GitHub markdown would take for markup, and so change or drop. */
import { type MarkedExtension, type Token, Tokenizer, type Tokens } from "marked";

const NOT_EMPHASIS = new RegExp(
  [
    /(?<=[A-Za-z\d)])\*(?=[A-Za-z\d(])/, // 2*3*4
    /(?<=[A-Za-z\d)])\*\*(?=\d)|(?<=\d)\*\*(?=\()/, // x**2
    /(?<=\()\*(?=\))/, // COUNT(*)
    /(?<=\/)\*\*?(?=\/|\.\w)/, // src/**/*.ts
    /(?<=^|[\s("])\*(?=\.\w)/, // *.py
    /\b__[a-z][a-z\d_]*__\b/, // __init__
  ]
    .map((pattern) => pattern.source)
    .join("|"),
  "g",
);
// Its backslashes are not escapes.
const WINDOWS_PATH =
  /(?:\b[A-Z]:|(?<!\S)\\\\\w+)(?:\\(?!\\)[\w.$%~#@&+{}-]+(?: [\w()]+(?=(?: [\w()]+)?\\))*)+/;
// Scripts that have no spaces run on straight after an address.
const END_OF_ADDRESS =
  /(?![\p{ASCII}–・])\p{P}|(?<=[A-Za-z\d])[\p{sc=Han}\p{sc=Hiragana}\p{sc=Hangul}\p{sc=Thai}]/u;
const EAST_ASIAN = /[\u2e80-\ud7ff\uff00-\uffef]/;
const BEFORE_SUBSCRIPT = /(?:[A-Za-z_]\w*(?:\([^()]*\)|\[[^[\]]*\])*|= ?)$/;

/** Whether a `[` after these tokens is code, as in `limits[1]`, `f(x)[1]` and `x = [1]`. */
function opensSubscript(before: Token[]) {
  const prose = before.slice(-4).map(({ type, raw }) => (type === "text" ? raw : "."));
  return BEFORE_SUBSCRIPT.test(prose.join("").slice(-80));
}

export const withoutLiteralMarks = (source: string) =>
  source.replace(NOT_EMPHASIS, (marks) => "a".repeat(marks.length));

const text = (raw: string) => ({ type: "text", raw, text: raw });

const cellsOf = (line: string) => line.replace(/^\s*\||(?<!\\)\|\s*$/g, "").split(/(?<!\\)\|/);

// A tokenizer that returns false leaves the text to the library's own; undefined says that it is no markup.
export const literal: MarkedExtension = {
  hooks: { emStrongMask: withoutLiteralMarks },
  tokenizer: {
    emStrong(source, masked, before) {
      if (!/[*_]/.test(masked[masked.length - source.length] ?? "")) return undefined;
      // The extension for these scripts is slow on a long run of unmatched marks, so other text skips it.
      return EAST_ASIAN.test(masked)
        ? false
        : Tokenizer.prototype.emStrong.call(this, source, masked, before);
    },
    del: (source) => (source.startsWith("~~") ? false : undefined), // one tilde is "about", or a range
    url(source) {
      const link = Tokenizer.prototype.url.call(this, source);
      const end = link?.raw.search(END_OF_ADDRESS) ?? -1;
      return end < 0 ? link : Tokenizer.prototype.url.call(this, source.slice(0, end));
    },
    /** Cells beyond the header's, as from an unescaped `|`, join the last one. They would be dropped. */
    table(source) {
      const table: Tokens.Table | undefined = Tokenizer.prototype.table.call(this, source);
      const lines = table?.raw.split("\n").slice(2) ?? [];
      table?.rows.forEach((row, index) => {
        const rest = cellsOf(lines[index] ?? "").slice(row.length - 1);
        const last = row.at(-1);
        if (!last || !rest.slice(1).join("").trim()) return;
        last.text = rest.join("|").trim();
        last.tokens = this.lexer.inline(last.text);
      });
      return table;
    },
  },
  extensions: [
    {
      name: "windowsPath",
      level: "inline",
      start: (source) => WINDOWS_PATH.exec(source)?.index,
      tokenizer(source) {
        const path = /^(?:[A-Z]:|\\)\\/.test(source) ? WINDOWS_PATH.exec(source) : null;
        return path?.index === 0 ? text(path[0]) : undefined;
      },
    },
    {
      name: "subscript", // neither a citation nor, in `handlers[i](event)`, a link
      level: "inline",
      tokenizer: (source, before) =>
        /^\[(?!\^|[^\]]*\]\((?:https?:|mailto:))/.test(source) && opensSubscript(before)
          ? text("[")
          : undefined,
    },
  ],
};
