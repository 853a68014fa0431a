import { ChevronLeft, ChevronRight, ZoomIn, ZoomOut } from "lucide-react";
import { type ReactNode, useState } from "react";
import useSWR from "swr";
import type { Schemas } from "../api/client";
import { Banner } from "../components/Banner";
import { IconButton } from "../components/IconButton";
import { messageOf } from "../lib/format";

const LONGEST_PASSAGE = 20_000;

export const isPdf = (name: string) => /\.pdf$/i.test(name);

const percent = (share = 0) => `${share * 100}%`;
const centre = (mark?: Element | null) => mark?.scrollIntoView({ block: "center", inline: "nearest" });

interface Props {
  file: unknown[];
  cited: number;
  passage: string;
  load: (wanted: Schemas["WantedPage"]) => Promise<Schemas["PagePicture"]>;
  /** The text that was read from the file. */
  children: ReactNode;
}

/** The cited page of a PDF as it was printed, with the passage highlighted. */
export function OriginalPage({ file, cited, passage, load, children }: Props) {
  const [page, setPage] = useState(cited);
  const [asText, setAsText] = useState(false);
  const [zoomed, setZoomed] = useState(false);
  const wanted = { page, passage: page === cited ? passage.slice(0, LONGEST_PASSAGE) : "" };
  const { data, error } = useSWR(["page", ...file, wanted], () => load(wanted), {
    keepPreviousData: true,
    revalidateOnFocus: false,
    shouldRetryOnError: false,
  });
  if (error) {
    return (
      <div className="space-y-4">
        <Banner tone="info">{messageOf(error)} This is the text that was read.</Banner>
        {children}
      </div>
    );
  }
  return (
    <div className="space-y-3">
      <div className="sticky top-0 z-10 flex items-center gap-1 bg-page py-1">
        {data && !asText && (
          <>
            <IconButton
              icon={ChevronLeft}
              label="Previous page"
              disabled={page <= 1}
              onClick={() => setPage(page - 1)}
            />
            <span className="text-muted tabular-nums">
              Page {data.page} of {data.pages}
            </span>
            <IconButton
              icon={ChevronRight}
              label="Next page"
              disabled={page >= data.pages}
              onClick={() => setPage(page + 1)}
            />
            <IconButton
              icon={zoomed ? ZoomOut : ZoomIn}
              label={zoomed ? "Zoom out" : "Zoom in"}
              onClick={() => setZoomed(!zoomed)}
            />
          </>
        )}
        <button type="button" className="button ms-auto" onClick={() => setAsText(!asText)}>
          {asText ? "Show the page" : "Show the text"}
        </button>
      </div>
      {asText ? (
        children
      ) : data ? (
        <>
          {data.page === cited && !data.highlights.length && (
            <Banner tone="info">The passage is on this page, but its place could not be marked.</Banner>
          )}
          <div dir="ltr" tabIndex={zoomed ? 0 : undefined} className="overflow-x-auto rounded-lg border">
            <div className={`relative bg-white ${zoomed ? "w-[200%]" : ""}`}>
              <img
                src={data.picture}
                alt={`Page ${data.page}`}
                className="w-full"
                onLoad={(event) => centre(event.currentTarget.parentElement?.querySelector("mark"))}
              />
              <div className="absolute inset-0 mix-blend-multiply">
                {data.highlights.map(([left, top, width, height], index) => (
                  <mark
                    key={index}
                    className="absolute bg-[#ffe45c] outline-2 outline-[#ffe45c]"
                    style={{
                      left: percent(left),
                      top: percent(top),
                      width: percent(width),
                      height: percent(height),
                    }}
                  />
                ))}
              </div>
            </div>
          </div>
        </>
      ) : (
        <p role="status" className="py-8 text-center text-muted">
          Opening page {page}…
        </p>
      )}
    </div>
  );
}
