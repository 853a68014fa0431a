import type { ReactNode } from "react";
import { Banner } from "../components/Banner";
import { Progress } from "../components/Progress";
import { bytes, percent } from "../lib/format";
import { cancelPull, usePull } from "./pulls";

/** A provider's running download; otherwise the ways to start one, and why the last one failed. */
export function PullStatus({ provider, children }: { provider: string; children: ReactNode }) {
  const pull = usePull(provider);
  if (!pull?.running)
    return (
      <div data-pull={provider} className="space-y-3">
        {children}
        {pull?.error && <Banner tone="danger">{pull.error}</Banner>}
      </div>
    );
  const { status, completed, total, licence } = pull.progress;
  const label = `${status === "converting" ? "Converting" : "Downloading"} ${pull.model}`;
  const amount =
    status === "converting" ? percent(completed / total) : `${bytes(completed)} of ${bytes(total)}`;
  return (
    <div data-pull={provider} className="flex items-center gap-4 text-start">
      <div className="min-w-0 flex-1 space-y-2">
        <p className="flex justify-between gap-3">
          <span className="truncate">{label}</span>
          <span className="shrink-0 text-muted tabular-nums">{completed < total ? amount : status}</span>
        </p>
        <Progress label={label} share={total && completed / total} />
        <p className="text-xs text-muted">
          {licence && `Licence: ${licence}. `}It goes on if you close this page.
        </p>
      </div>
      <button type="button" className="button" onClick={() => cancelPull(provider)}>
        Cancel
      </button>
    </div>
  );
}
