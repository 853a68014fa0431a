/** What an answer rests on, and what it does not. */
import { Bookmark, FileText, Globe, WifiOff } from "lucide-react";
import { useState } from "react";
import type { Schemas } from "../api/client";
import { Banner } from "../components/Banner";
import { safeUrl } from "../lib/format";
import { openPanel } from "./panel";

type Source = Schemas["Source"];
type Band = NonNullable<Schemas["Grounding"]["confidence"]>;

const SOURCE_ICONS = { docs: FileText, memory: Bookmark, web: Globe };
const FIRST_SOURCES = 4;
const FIRST_CLAIMS = 12;

const BANDS: Record<Band, { label: string; colours: string; meaning: string }> = {
  high: {
    label: "High",
    colours: "bg-accent-soft text-accent",
    meaning: "The sources match the question closely.",
  },
  medium: { label: "Medium", colours: "", meaning: "The sources match the question in part." },
  low: {
    label: "Low",
    colours: "bg-warn-soft text-warn",
    meaning: "No source matches the question well. Check the answer.",
  },
};

export function ConfidenceBadge({ band }: { band: Band }) {
  const { label, colours, meaning } = BANDS[band];
  return (
    <span className={`badge ${colours}`} title={meaning}>
      {label} confidence
    </span>
  );
}

export function sourceName({ kind, source, page }: Source) {
  if (kind === "memory") return "Memory";
  if (kind === "web") return safeUrl(source)?.host ?? source;
  return page ? `${source}, page ${page}` : source;
}

export const sourceDetail = ({ kind, text, heading }: Source) =>
  kind === "memory" ? text : heading.split(" > ").at(-1);

export function WebUse({ status, query }: Schemas["WebUse"]) {
  if (status === "unavailable") {
    return (
      <Banner tone="warn" icon={WifiOff}>
        The web could not be searched{query && ` for “${query}”`}, so this answer may be out of date.
      </Banner>
    );
  }
  if (!query) return null;
  return (
    <p className="flex gap-1.5 text-[13px] text-muted">
      <Globe className="mt-px" />
      <span className="wrap-anywhere">
        Searched the web for “{query}”{status === "empty" && " and found nothing"}
      </span>
    </p>
  );
}

export function NotFound({ check }: { check: Schemas["AnswerCheck"] }) {
  const claims = [...new Set(check.unsupported.map((claim) => claim.text))];
  if (!claims.length) return null;
  return (
    <p className="text-[13px] leading-6 wrap-anywhere text-muted">
      <span className="font-medium text-warn">Not found in your sources:</span>{" "}
      {claims.slice(0, FIRST_CLAIMS).join(", ")}
      {claims.length > FIRST_CLAIMS && ` and ${claims.length - FIRST_CLAIMS} more`}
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
