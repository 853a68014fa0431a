/** What an answer rests on, and what it does not. */
import { Bookmark, FileText, Globe, MessagesSquare, WifiOff } from "lucide-react";
import { useState } from "react";
import type { Schemas } from "../api/client";
import { Banner } from "../components/Banner";
import { count, safeUrl } from "../lib/format";
import { openPanel } from "./panel";

type Source = Schemas["Source"];
type Band = NonNullable<Schemas["Grounding"]["confidence"]>;

const SOURCE_ICONS = { docs: FileText, memory: Bookmark, web: Globe, conversation: MessagesSquare };
const FIRST_SOURCES = 4;
const FIRST_CLAIMS = 12;

const BANDS: Record<Band, { label: string; colours: string; meaning: string }> = {
  high: {
    label: "Sources match well",
    colours: "bg-accent-soft text-accent",
    meaning: "The sources probably hold the answer. This does not grade the answer itself.",
  },
  medium: {
    label: "Sources match in part",
    colours: "",
    meaning: "The sources may not hold all of the answer.",
  },
  low: {
    label: "No good source",
    colours: "bg-warn-soft text-warn",
    meaning: "No source matches the question well. Check the answer.",
  },
};

/** Beside an answer that has marks it is never green, which would seem to vouch for the answer. */
export function ConfidenceBadge({ band, marked }: { band: Band; marked?: boolean }) {
  const { label, colours, meaning } = BANDS[band];
  return (
    <span className={`badge ${marked && band === "high" ? "" : colours}`} title={meaning}>
      {label}
    </span>
  );
}

/** Shows the best passage, which the user can read while the model does. */
export function Waiting({ doing, sources }: { doing?: string; sources: Source[] }) {
  const best = sources.find(({ kind }) => kind !== "memory");
  return (
    <div className="space-y-1 text-[13px] text-muted">
      <p className="flex min-h-7 items-center gap-2.5">
        <span className="h-0.5 w-6 shrink-0 rounded-full bg-accent motion-safe:animate-pulse" />
        {doing ?? (sources.length ? `Reading ${count(sources.length, "source")}` : "Working")}…
      </p>
      {best && (
        <figure aria-label="Best passage" className="border-s-2 ps-3 wrap-anywhere">
          <figcaption className="truncate text-ink">{sourceName(best)}</figcaption>
          <p dir="auto" className="line-clamp-6 whitespace-pre-line">
            {best.text.slice(0, 1000)}
          </p>
        </figure>
      )}
    </div>
  );
}

export function sourceName({ kind, source, page }: Source) {
  if (kind === "memory") return "Memory";
  if (kind === "web") return safeUrl(source)?.host ?? source;
  return page ? `${source}, page ${page}` : source;
}

/** What `sourceName` does not already say. */
export function sourceDetail({ kind, text, heading, source, page }: Source) {
  if (kind === "memory") return text;
  return heading === source || heading === `page ${page}` ? "" : heading.split(" > ").at(-1);
}

export function WebUse({ status, query }: Schemas["WebUse"]) {
  if (status === "unavailable") {
    return (
      <Banner tone="warn" icon={WifiOff}>
        The web could not be searched{query && ` for “${query}”`}, so this answer may be out of date.
      </Banner>
    );
  }
  if (!query || status === "offered") return null;
  return (
    <p className="flex gap-1.5 text-[13px] text-muted">
      <Globe className="mt-px" />
      <span className="wrap-anywhere">
        Searched the web for “{query}”{status === "empty" && " and found nothing"}
      </span>
    </p>
  );
}

export function NotFound({ check, retry }: { check: Schemas["AnswerCheck"]; retry: () => void }) {
  const claims = [...new Set(check.unsupported.map((claim) => claim.text))];
  if (!claims.length) return null;
  return (
    <p className="text-[13px] leading-6 wrap-anywhere text-muted">
      <span className="font-medium text-warn">Not found in your sources:</span>{" "}
      {claims.slice(0, FIRST_CLAIMS).join(", ")}
      {claims.length > FIRST_CLAIMS && ` and ${claims.length - FIRST_CLAIMS} more`}{" "}
      <button type="button" className="link ms-1 text-ink" onClick={retry}>
        Retry with more evidence
      </button>
    </p>
  );
}

/** Memories go with most questions, relevant or not, so one is listed only if the answer rests on it. */
function worthListing({ grounding, check }: Schemas["AnswerDetails"]) {
  const { sources = [], confidence } = grounding ?? {};
  const cited = new Set(check?.supported.map(({ source }) => source));
  const listed = sources.filter(({ kind, number }) => kind !== "memory" || cited.has(number));
  return listed.length || !confidence || confidence === "low" ? listed : sources;
}

export function Sources({ answer }: { answer: Schemas["AnswerDetails"] }) {
  const [all, setAll] = useState(false);
  const sources = worthListing(answer);
  if (!sources.length) return null;
  const shown = all || sources.length <= FIRST_SOURCES + 1 ? sources : sources.slice(0, FIRST_SOURCES);
  const more = sources.length - shown.length;
  return (
    <ul aria-label="Sources" className="flex flex-wrap gap-1.5">
      {shown.map((source) => {
        const Icon = SOURCE_ICONS[source.kind];
        const detail = sourceDetail(source);
        return (
          <li key={source.number} className="max-w-full sm:max-w-[calc(50%-0.2rem)]">
            <button
              type="button"
              className="chip w-full rounded-lg border ps-1.5"
              onClick={() => openPanel({ show: "source", source })}
            >
              <span className="citation m-0 shrink-0 translate-0">{source.number}</span>
              <Icon className="size-3.5" />
              <span className="truncate">
                <span className="text-ink">{sourceName(source)}</span>
                {detail && ` · ${detail}`}
              </span>
            </button>
          </li>
        );
      })}
      {more > 0 && (
        <li>
          <button type="button" className="chip rounded-lg border border-dashed" onClick={() => setAll(true)}>
            {more} more
          </button>
        </li>
      )}
    </ul>
  );
}
