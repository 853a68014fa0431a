/** Adds the citations that the answer check found. It works on tokens, so it cannot change how text parses. */
import type { Token } from "./lexer";

/** A stretch of the text, in UTF-16 units, and the number of the source that says the same. */
export interface FoundCitation {
  start: number;
  end: number;
  source: number;
}

/** Marks what has gained a citation, since its source text is unchanged. */
export interface Cited {
  cited?: boolean;
}

interface Leaf {
  token: Token;
  siblings: Token[];
  /** From the block inwards. */
  parents: object[];
  start: number;
  end: number;
}

const CITABLE = new Set(["text", "codespan", "link", "escape", "maths", "footnoteMark", "html"]);

function childrenOf(token: Token): { holder: object; tokens: Token[] }[] | undefined {
  const of = (holder: { tokens?: unknown }) => ({ holder, tokens: holder.tokens as Token[] });
  if (token.type === "list") return token.items.map(of);
  if (token.type === "table") return [...token.header, ...token.rows.flat()].map(of);
  const whole = token.type === "link" || token.type === "image";
  return "tokens" in token && token.tokens && !whole ? [of(token)] : undefined;
}

/** Tokens have no offsets, and lose quote marks and indents, so each is found in the text word by word. */
function leavesOf(blocks: Token[], text: string) {
  const leaves: Leaf[] = [];
  let at = 0;

  function walk(siblings: Token[], parents: object[]) {
    for (const token of siblings) {
      const children = childrenOf(token);
      for (const { holder, tokens } of children ?? []) walk(tokens, [...parents, token, holder]);
      if (children) continue;
      let start: number | undefined;
      for (const word of token.raw.match(/[^\s|]+/g) ?? []) {
        const found = text.indexOf(word, at);
        if (found < 0) continue;
        start ??= found;
        at = found + word.length;
      }
      if (start !== undefined) leaves.push({ token, siblings, parents, start, end: at });
    }
  }
  walk(blocks, []);
  return leaves;
}

const plain = (text: string): Token => ({ type: "text", raw: text, text });

/** Blocks that gain nothing are returned as they are, so they are not drawn again. */
export function withFoundCitations(blocks: Token[], text: string, found: FoundCitation[]): Token[] {
  const copies = structuredClone(blocks);
  const leaves = leavesOf(copies, text);
  // From the end, so that splitting a leaf leaves its earlier offsets as they were.
  for (const { start, end, source } of found.toReversed()) {
    const within = leaves.filter((leaf) => leaf.start < end && leaf.end > start);
    const last = within.at(-1);
    if (!last || within.some(({ token }) => token.type === "citation")) continue;
    const { token, siblings, parents } = last;
    const inHeader = parents.some((parent) => "header" in parent && parent.header === true);
    if (!CITABLE.has(token.type) || parents.length === 0 || inHeader) continue;

    const added: Token[] = [plain(" "), { type: "citation", raw: "", numbers: [source] }];
    if (token.type === "text" && token.text === token.raw) {
      const cut = token.raw.search(/[^\s|]/) + Math.min(end, last.end) - last.start;
      added.push(plain(token.raw.slice(cut)));
      token.raw = token.text = token.raw.slice(0, cut);
    }
    siblings.splice(siblings.indexOf(token) + 1, 0, ...added);
    for (const parent of parents) (parent as Cited).cited = true;
  }
  return copies.map((copy, index) => ((copy as Cited).cited ? copy : (blocks[index] ?? copy)));
}
