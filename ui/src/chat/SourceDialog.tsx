import { api, dataOf, type Schemas } from "../api/client";
import { Dialog } from "../components/Dialog";
import { DocumentDialog, unitsIn } from "../knowledge/DocumentDialog";
import { isPdf, OriginalPage } from "../knowledge/OriginalPage";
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

/** A source that stands for a section, such as its summary, has the section's place at the end of its id. */
function sectionIn(file: string, id: string) {
  const [, start, end] = /@(\d+)-(\d+)$/.exec(id) ?? [];
  return end && { text: file, start: unitsIn(file, Number(start)), end: unitsIn(file, Number(end)) };
}

/** The latest file of that name before the answer, or the latest in which the passage can be found. */
function attachmentOf({ id: key, source, text }: Schemas["Source"]) {
  const { messages } = useSession.getState();
  const answer = messages.findLast(({ answer }) => answer?.grounding?.sources.some(({ id }) => id === key));
  const namesakes = messages
    .filter(({ id }) => !answer || id < answer.id)
    .flatMap(({ id, parts }) =>
      parts.flatMap((file, part) =>
        file.type === "attachment" && file.name === source
          ? {
              file,
              path: { message_id: id, part },
              place: sectionIn(file.text, key) || placeIn(file.text, text),
            }
          : [],
      ),
    );
  return namesakes.findLast(({ place }) => place) ?? namesakes.at(-1);
}

type Attached = NonNullable<ReturnType<typeof attachmentOf>>;

function AttachedPassage({ file, path, place, source }: Attached & { source: Schemas["Source"] }) {
  const conversation_id = useSession((session) => session.id);
  const text = place ? <PassageInContext {...place} /> : <Markdown text={source.text} />;
  const page = source.page ?? (place && file.page_starts.findLastIndex((start) => start <= place.start) + 1);
  if (!page || !conversation_id || !isPdf(file.name)) return text;
  const params = { path: { conversation_id, ...path } };
  const route = "/api/conversations/{conversation_id}/messages/{message_id}/parts/{part}/page";
  return (
    <OriginalPage
      file={[params]}
      cited={page}
      passage={source.text}
      load={(body) => dataOf(api.POST(route, { params, body }))}
    >
      {text}
    </OriginalPage>
  );
}

export function SourceDialog({ source, onClose }: { source: Schemas["Source"]; onClose: () => void }) {
  const { kind, collection, heading, text } = source;
  const inFile = kind === "docs" && !source.id.startsWith("computed-"); // a query's result is no passage
  const attached = inFile && !collection && attachmentOf(source);
  if (inFile && collection) {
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
        <AttachedPassage {...attached} source={source} />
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
      {kind === "conversation" && heading && (
        <a className="link mt-4 block" href={href("c", ...source.id.split("/"))} onClick={onClose}>
          Open the conversation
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
