import useSWR from "swr";
import { api, dataOf } from "../api/client";
import { Banner, Failure } from "../components/Banner";
import { Dialog } from "../components/Dialog";
import { LongText } from "../components/LongText";
import { messageOf } from "../lib/format";
import { at, useRevision } from "./collections";
import { isPdf, OriginalPage } from "./OriginalPage";
import { PassageInContext } from "./PassageInContext";

export interface DocumentPlace {
  collection: string;
  source: string;
  passage?: { id: string; text: string; heading: string; page?: number | null };
}

/** The server counts code points, and JavaScript counts UTF-16 units. */
export function unitsIn(text: string, codePoints: number) {
  let units = 0;
  for (let seen = 0; seen < codePoints; seen++) units += (text.codePointAt(units) ?? 0) > 0xffff ? 2 : 1;
  return units;
}

/** A PDF's page, or else a file's text as it was indexed, with the passage highlighted. */
export function DocumentDialog({
  collection,
  source,
  passage,
  onClose,
}: DocumentPlace & { onClose: () => void }) {
  const revision = useRevision(collection);
  const { data, error } = useSWR(
    ["document", collection, source, passage?.id, revision],
    () =>
      dataOf(
        api.GET("/api/collections/{name}/text", {
          params: { ...at(collection), query: { source, passage: passage?.id } },
        }),
      ),
    { keepPreviousData: true },
  );
  const place = data?.passage;
  // A source that is a whole file, or its start, has no place in it.
  const lost = passage && (error || (data && !place && !data.text.startsWith(passage.text)));
  const where = new Set([
    collection,
    passage?.page && `page ${passage.page}`,
    passage ? passage.heading : "Extracted text",
  ]);
  const text = lost ? (
    <div className="space-y-4">
      <Banner tone="warn">
        {error ? messageOf(error) : "The file has changed since."} This is the passage as it was.
      </Banner>
      <LongText text={passage.text} />
    </div>
  ) : place ? (
    <PassageInContext
      text={data.text}
      start={unitsIn(data.text, place.start)}
      end={unitsIn(data.text, place.end)}
    />
  ) : data && !error ? (
    <LongText text={data.text || "This file has no text."} />
  ) : (
    <Failure error={error} />
  );
  const page = place?.page ?? passage?.page;
  const params = { ...at(collection), query: { source } };
  return (
    <Dialog
      place="side"
      title={source}
      description={[...where].filter(Boolean).join(" · ")}
      onClose={onClose}
    >
      {passage && page && data && !lost && isPdf(source) ? (
        <OriginalPage
          key={page}
          file={[collection, source, revision]}
          cited={page}
          passage={passage.text}
          load={(body) => dataOf(api.POST("/api/collections/{name}/page", { params, body }))}
        >
          {text}
        </OriginalPage>
      ) : (
        text
      )}
    </Dialog>
  );
}
