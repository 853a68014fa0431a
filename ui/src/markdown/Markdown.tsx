import { ImageIcon } from "lucide-react";
import type { Token as AnyToken, Tokens } from "marked";
import { createContext, memo, type ReactNode, useContext, useMemo, useState } from "react";
import { ErrorBoundary } from "../components/ErrorBoundary";
import { ScrollBox } from "../components/ScrollBox";
import { safeUrl } from "../lib/format";
import { CheckedText, Citation } from "./annotations";
import { CodeBlock } from "./CodeBlock";
import { type Cited, type FoundCitation, withFoundCitations } from "./citations";
import { Diagram } from "./Diagram";
import { directionOf, hasRightToLeft, MixedDirections, Prose } from "./direction";
import { Footnote, FootnoteLabels, FootnoteMark } from "./footnotes";
import { StreamLexer, type Token } from "./lexer";
import { Maths } from "./Maths";
import { TableTools } from "./TableTools";

/** True inside the block that is still being written. */
const Growing = createContext(false);

interface Props {
  text: string;
  streaming?: boolean;
  found?: FoundCitation[];
}

/** Text that defeats the parser, such as quotes nested thousands deep, is shown as it is. */
export const Markdown = memo((props: Props) => (
  <ErrorBoundary fallback={<p className="plain-text">{props.text}</p>}>
    <Blocks {...props} />
  </ErrorBoundary>
));

function Blocks({ text, streaming = false, found }: Props) {
  const [lexer] = useState(() => new StreamLexer());
  const lexed = useMemo(() => lexer.lex(text, streaming), [lexer, text, streaming]);
  const blocks = useMemo(
    () => (found?.length ? withFoundCitations(lexed, text, found) : lexed),
    [lexed, text, found],
  );
  const labels = blocks.flatMap((token) => (token.type === "footnote" ? token.label : []));
  return (
    <div className="markdown">
      <FootnoteLabels value={labels.join(" ")}>
        {blocks.map((token, index) => (
          <Block key={index} token={token} growing={streaming && index === blocks.length - 1} />
        ))}
      </FootnoteLabels>
    </div>
  );
}

const Block = memo(
  ({ token, growing }: { token: Token; growing: boolean }) => (
    <Growing value={growing}>
      <MixedDirections value={hasRightToLeft(token.raw)}>
        <Node token={token} />
      </MixedDirections>
    </Growing>
  ),
  (before, after) => before.token === after.token && before.growing === after.growing,
);

const Item = memo(
  ({ item, number }: { item: Tokens.ListItem & Cited; number?: number }) => (
    <li value={number}>{nodes(item.tokens)}</li>
  ),
  (before, after) =>
    before.item.raw === after.item.raw &&
    before.item.loose === after.item.loose &&
    before.number === after.number &&
    !(before.item.cited || after.item.cited),
);

const Row = memo(
  ({ cells }: { cells: (Tokens.TableCell & Cited)[] }) => (
    <tr>
      {cells.map(({ header, align, tokens }, index) => {
        const Cell = header ? "th" : "td";
        return (
          <Cell key={index} align={align ?? undefined}>
            {nodes(tokens)}
          </Cell>
        );
      })}
    </tr>
  ),
  (before, after) =>
    before.cells.length === after.cells.length &&
    before.cells.every((cell, index) => cell.text === after.cells[index]?.text) &&
    ![...before.cells, ...after.cells].some((cell) => cell.cited),
);

const nodes = (tokens: AnyToken[]) =>
  tokens.map((token, index) => <Node key={index} token={token as Token} />);

/** Only the entity itself reaches the parser, so no markup can. */
const decodeEntities = (text: string) =>
  text.replace(/&[a-z][a-z\d]{1,30};/gi, (entity) => {
    return new DOMParser().parseFromString(entity, "text/html").body.textContent ?? entity;
  });

function Node({ token }: { token: Token }): ReactNode {
  switch (token.type) {
    case "paragraph":
      return <p dir={directionOf(token.raw)}>{nodes(token.tokens)}</p>;
    case "heading": {
      const Heading = `h${token.depth}` as "h1";
      return <Heading dir={directionOf(token.raw)}>{nodes(token.tokens)}</Heading>;
    }
    case "blockquote":
      return <blockquote dir={directionOf(token.raw)}>{nodes(token.tokens)}</blockquote>;
    case "strong":
    case "em":
    case "del":
      return <token.type>{nodes(token.tokens)}</token.type>;
    case "br":
    case "hr":
      return <token.type />;
    case "list": {
      // Items keep the numbers that they were given, unless all have the same one, which asks for counting.
      const numbers = token.items.map((item) => Number.parseInt(item.raw, 10));
      const asGiven = token.ordered && new Set(numbers).size > 1;
      const items = token.items.map((item, index) => (
        <Item key={index} item={item} number={asGiven ? numbers[index] : undefined} />
      ));
      return token.ordered ? (
        <ol dir={directionOf(token.raw)} start={Number(token.start)}>
          {items}
        </ol>
      ) : (
        <ul dir={directionOf(token.raw)}>{items}</ul>
      );
    }
    case "checkbox":
      return (
        <input
          type="checkbox"
          className="me-2"
          checked={token.checked}
          disabled
          aria-label={token.checked ? "Done" : "To do"}
        />
      );
    case "table":
      return (
        <TableTools table={token}>
          <ScrollBox label="Table" className="card" dir={directionOf(token.raw)}>
            <table className="min-w-full">
              <thead>
                <Row cells={token.header} />
              </thead>
              <tbody>
                {token.rows.map((cells, index) => (
                  <Row key={index} cells={cells} />
                ))}
              </tbody>
            </table>
          </ScrollBox>
        </TableTools>
      );
    case "code":
      return <Fence token={token} />;
    case "codespan":
      return (
        <code dir="ltr">
          <CheckedText text={token.text} />
        </code>
      );
    case "link":
      return (
        <Link address={decodeEntities(token.href)}>
          <bdi>{nodes(token.tokens)}</bdi>
        </Link>
      );
    case "image":
      return <Picture address={token.href} description={token.text} />;
    case "maths":
      return <Maths tex={token.tex} display={token.display} />;
    case "alert":
      return <strong className="text-ink capitalize">{token.kind}</strong>;
    case "footnote":
      return <Footnote label={token.label}>{nodes(token.tokens)}</Footnote>;
    case "footnoteMark":
      return <FootnoteMark label={token.label} raw={token.raw} />;
    case "citation":
      return <Citation numbers={token.numbers} raw={token.raw} />;
    case "text":
      return token.tokens ? nodes(token.tokens) : <Prose text={decodeEntities(token.text)} />;
    case "escape":
      return token.text;
    case "html": {
      if (/^<br ?\/?>$/i.test(token.text)) return <br />; // the only way to break a line in a table
      return token.block ? (
        <p className="whitespace-pre-wrap">{token.text.trimEnd()}</p>
      ) : (
        <bdi dir="ltr">{token.text}</bdi>
      );
    }
    case "def": // models list their sources this way, and `[Note]: this` is one too
      return <p>{token.raw}</p>;
    case "space":
    case "list_item":
      return null;
  }
}

function Fence({ token }: { token: Tokens.Code }) {
  const growing = useContext(Growing);
  const language = token.lang?.split(/\s/)[0]?.toLowerCase() ?? "";
  const code = token.text;
  if (language === "mermaid" && !growing) return <Diagram code={code} />;
  if (language === "math" && !growing) return <Maths tex={code} display />;
  return <CodeBlock code={code} language={language} />;
}

function Link({ address, children }: { address: string; children: ReactNode }) {
  const url = safeUrl(address);
  if (!url) return children;
  return (
    <a className="link" href={url.href} title={url.href} target="_blank" rel="noreferrer">
      {children}
    </a>
  );
}

/** Fetching a remote image would tell its host what was read, so it waits for a click. */
function Picture({ address, description }: { address: string; description: string }) {
  if (/^data:image\/(png|jpeg|gif|webp);/.test(address)) {
    return <img src={address} alt={description} className="max-h-96 rounded-lg" />;
  }
  const host = safeUrl(address)?.host;
  return (
    <Link address={address}>
      <ImageIcon className="me-1 inline align-[-2px]" />
      {description || "Image"}
      {host && ` (open from ${host})`}
    </Link>
  );
}
