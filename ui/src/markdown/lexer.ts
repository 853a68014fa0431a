/** GitHub markdown with maths, footnotes and citations, as tokens. Nothing here or downstream makes HTML. */
import { Marked, type MarkedToken, type TokenizerExtension } from "marked";
import cjkFriendly from "marked-cjk-friendly";
import { literal, withoutLiteralMarks } from "./literal";

export type Token =
  | MarkedToken
  | { type: "maths"; raw: string; tex: string; display: boolean }
  | { type: "alert"; raw: string; kind: string }
  | { type: "footnote"; raw: string; label: string; tokens: MarkedToken[] }
  | { type: "footnoteMark"; raw: string; label: string }
  | { type: "citation"; raw: string; numbers: number[] };

const BLOCK_MATHS = /^ {0,3}(?:\$\$((?:(?!\$\$)[\s\S])+)\$\$|\\\[(?!\d+\\\])([\s\S]+?)\\\]) *(?:\n|$)/;
const DISPLAY_MATHS = /^(?:\$\$(?![),.])([^$`]+)\$\$|\\\[(?=[^\]]*?(?:[=^_]|\\\w))([^`]+?)\\\])/;
const BRACKET_MATHS = /^\\\(([^`]+?)\\\)/;
// Prices and shell variables stay text: maths hugs its dollars, and no word runs into them.
const DOLLAR_MATHS = /^\$(?![\s$])((?:\\.|[^\\$`\n])*?(?:\\\S|[^\s\\$`]))\$(?![\w${(])/;
// A note runs on through the lines under it and, past a blank line, through indented ones.
const FOOTNOTE = /^\[\^([^\]\s]+)\]: *(.*(?:\n(?!\[\^|[#>|`~]|[-*] )\S.*|\n+ {2,}\S.*)*)/;
const LINES_BEFORE_FOOTNOTE = /^.*\n(?:.+\n)*?(?=\[\^[^\]\s]+\]:)/;
const CITATION = /^\[(\d{1,3}(?:, ?\d{1,3})*)\](?!\()/;
// Between two prices, as in "$20/month or 18$", there is prose: it has words, and none of TeX's signs.
const BETWEEN_PRICES = /^[\d/),.](?!.*[\\^_{]).*?(?:[\s/(]\p{L}{2}|(?!\p{ASCII}|\p{sc=Greek})\p{L})/u;

function maths(match: RegExpExecArray | null, display: boolean) {
  const tex = match?.[1] ?? match?.[2];
  if (!match || !tex || (!display && match[0][0] === "$" && BETWEEN_PRICES.test(tex))) return undefined;
  return { type: "maths", raw: match[0], tex, display };
}

const startOf = (pattern: RegExp) => (source: string) => pattern.exec(source)?.index;

const extensions: TokenizerExtension[] = [
  {
    name: "anchor", // manuals put these before their headings, and they show nothing
    level: "block",
    tokenizer(source) {
      const raw = /^<a (?:name|id)="[^"\n]*"><\/a>(?:\n|$)/.exec(source)?.[0];
      return raw ? { type: "space", raw } : undefined;
    },
  },
  { name: "maths", level: "block", tokenizer: (source) => maths(BLOCK_MATHS.exec(source), true) },
  {
    name: "maths",
    level: "inline",
    start: startOf(/\$|\\[([]/),
    tokenizer: (source, before) =>
      maths(DISPLAY_MATHS.exec(source), true) ??
      maths(BRACKET_MATHS.exec(source), false) ??
      (source[0] === "$" && !/\w/.test(before.at(-1)?.raw.at(-1) ?? "")
        ? maths(DOLLAR_MATHS.exec(source), false)
        : undefined),
  },
  {
    name: "footnote",
    level: "block",
    start: (source) => LINES_BEFORE_FOOTNOTE.exec(source)?.[0].length,
    tokenizer(source) {
      const [raw, label = "", text = ""] = FOOTNOTE.exec(source) ?? [];
      if (!raw) return undefined;
      const tokens = this.lexer.blockTokens(text.replace(/^ {2,4}/gm, ""));
      return { type: "footnote", raw, label: label.toLowerCase(), tokens };
    },
  },
  {
    name: "footnoteMark",
    level: "inline",
    tokenizer(source) {
      const [raw, label = ""] = /^\[\^([^\]\s]+)\](?!\()/.exec(source) ?? [];
      return raw ? { type: "footnoteMark", raw, label: label.toLowerCase() } : undefined;
    },
  },
  {
    name: "alert",
    level: "inline",
    tokenizer(source, before) {
      const match = before.length ? null : /^\[!(NOTE|TIP|IMPORTANT|WARNING|CAUTION)\]/.exec(source);
      return match ? { type: "alert", raw: match[0], kind: match[1]?.toLowerCase() } : undefined;
    },
  },
  {
    name: "citation",
    level: "inline",
    tokenizer(source) {
      const match = CITATION.exec(source);
      if (!match) return undefined;
      return {
        type: "citation",
        raw: match[0],
        numbers: (match[1] ?? "").split(",").map(Number),
      };
    },
  },
];

// Later ones are asked first.
const marked = new Marked({ gfm: true, breaks: true, extensions }, cjkFriendly(), literal);

/** Closes the code span or bold run that a stream has only begun, so its markers never flash. */
function closeOpenSpans(text: string) {
  const line = text.slice(text.lastIndexOf("\n") + 1);
  const outsideCode = line.replace(/`[^`]*`/g, "");
  if (line.includes("```")) return text;
  if (outsideCode.includes("`")) return text.endsWith("`") ? text.slice(0, -1) : `${text}\``;
  if (withoutLiteralMarks(outsideCode).split("**").length % 2 === 1) return text;
  return /\*\*$/.test(text) ? text.slice(0, -2) : `${text.replace(/[\s*]$/, "")}**`;
}

// New text can still change the last block and, through a blank line, the one before it.
const OPEN_TOKENS = 3;

/** Lexes a growing text, going over only the blocks that can still change. */
export class StreamLexer {
  private settledText = "";
  private settled: Token[] = [];

  lex(source: string, streaming: boolean): Token[] {
    const text = source.replace(/\r\n?/g, "\n");
    if (!text.startsWith(this.settledText)) this.reset();
    const tail = text.slice(this.settledText.length);
    const lexed = marked.lexer(tail);
    const hasDefinitions = Object.keys(lexed.links).length > 0;
    if (hasDefinitions && this.settled.length) {
      this.reset(); // a link definition reaches back into settled blocks
      return this.lex(text, streaming);
    }
    const tokens = [...this.settled, ...(lexed as Token[])];
    const closed = lexed.slice(0, -OPEN_TOKENS) as Token[];
    const closedText = closed.map((token) => token.raw).join("");
    if (!hasDefinitions && tail.startsWith(closedText)) {
      this.settled.push(...closed);
      this.settledText += closedText;
    }
    const last = tokens.at(-1);
    if (streaming && last?.type === "paragraph") {
      tokens.splice(-1, 1, ...(marked.lexer(closeOpenSpans(last.raw)) as Token[]));
    }
    return tokens;
  }

  private reset() {
    this.settledText = "";
    this.settled = [];
  }
}
