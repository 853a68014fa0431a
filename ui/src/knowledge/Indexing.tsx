import type { Schemas } from "../api/client";
import { Banner } from "../components/Banner";
import { Progress } from "../components/Progress";
import { bytes } from "../lib/format";

const STAGES = {
  reading: "Reading files",
  embedding: "Searchable by keyword. Adding search by meaning",
  downloading: "Downloading the model for search by meaning",
};

export function Indexing({ stage, done, total }: Schemas["Progress"]) {
  const amount = stage === "downloading" ? bytes : (value: number) => value.toLocaleString("en");
  return (
    <div className="min-w-0 flex-1 space-y-1.5">
      <p className="flex justify-between gap-3 text-[13px] text-muted">
        {STAGES[stage]}
        <span className="shrink-0 tabular-nums">{total > 0 && `${amount(done)} of ${amount(total)}`}</span>
      </p>
      <Progress label={STAGES[stage]} share={total && done / total} />
    </div>
  );
}

export function EmbedderTrouble({ embedder }: { embedder?: Schemas["EmbedderStatus"] }) {
  if (embedder?.state !== "unavailable") return null;
  return <Banner tone="warn">Search works by keyword only for now. {embedder.reason}</Banner>;
}

export function Unreachable({ name, unreachable }: Schemas["Collection"]) {
  if (!unreachable) return null;
  return (
    <Banner tone="warn">
      A folder of {name} cannot be reached. Its files are searched as they were last read.
    </Banner>
  );
}
