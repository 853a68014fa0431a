import type { Schemas } from "../api/client";
import { Dialog } from "../components/Dialog";
import { DocumentDialog } from "../knowledge/DocumentDialog";
import { PassageInContext } from "../knowledge/PassageInContext";
import { safeUrl } from "../lib/format";
import { href } from "../lib/route";
import { Markdown } from "../markdown/Markdown";
import { sourceName } from "./Grounding";
import { useSession } from "./session";

/** Where a passage is in a file. Rows from a table come with its header, which stands elsewhere. */
function placeIn(file: string, passage: string) {
  const rows = passage.replace(/^\|.*\n[|: -]+\n/, "");
  const found = [passage, rows].find((text) => file.includes(text));
  return found && { text: file, start: file.indexOf(found), end: file.indexOf(found) + found.length };
}

/** The latest attached file of that name in which the passage can be found. */
function attachmentWith({ source, text }: Schemas["Source"]) {
  const parts = useSession.getState().messages.flatMap((message) => message.parts);
  return parts
    .map((part) => part.type === "attachment" && part.name === source && placeIn(part.text, text))
    .findLast(Boolean);
}

export function SourceDialog({ source, onClose }: { source: Schemas["Source"]; onClose: () => void }) {
  const { kind, collection, heading, text } = source;
  const attached = kind === "docs" && attachmentWith(source);
  if (kind === "docs" && collection && !attached) {
    return (
      <DocumentDialog collection={collection} source={source.source} passage={source} onClose={onClose} />
    );
  }
  const url = kind === "web" && safeUrl(source.source);
  return (
    <Dialog
      place={attached ? "side" : "centre"}
      title={sourceName(source)}
      description={heading}
      onClose={onClose}
    >
      {attached ? (
        <PassageInContext {...attached} />
      ) : kind === "docs" ? (
        <Markdown text={text} />
      ) : (
        <p className="rounded-lg bg-soft px-3 py-2 leading-6 wrap-anywhere whitespace-pre-wrap">{text}</p>
      )}
      {url && (
        <a className="link mt-4 block wrap-anywhere" href={url.href} target="_blank" rel="noreferrer">
          {url.href}
        </a>
      )}
      {kind === "memory" && (
        <a className="link mt-4 block" href={href("memory")}>
          Edit or forget it in Memory
        </a>
      )}
    </Dialog>
  );
}
