import { useEffect } from "react";
import { api, download } from "../api/client";
import { Banner, Failure } from "../components/Banner";
import { FileButton } from "../components/files";
import { ToastCard } from "../components/Toasts";
import { useProfile } from "../lib/preferences";
import { toastError } from "../lib/toast";
import { describe, isRunning, markSeen, startImport, useImport } from "./importing";
import { Setting } from "./Setting";

const exportAll = () =>
  download(
    api.GET("/api/export", { parseAs: "blob" }),
    `agent-smith-${new Date().toLocaleDateString("sv")}.json`,
  );

export function Transfer() {
  const { latest } = useImport();
  const running = isRunning(latest);
  const shown = useProfile() === latest?.profile || running || !latest?.seen ? latest : undefined;
  // An outcome that was on show here is no news once Settings closes.
  useEffect(
    () => () => {
      if (!isRunning(useImport.getState().latest)) markSeen();
    },
    [],
  );
  const problems = shown?.report?.problems ?? [];
  const outcome = shown?.error ? (
    <Failure error={describe(shown)} />
  ) : (
    shown && (
      <output className="block">
        <Banner tone={problems.length ? "warn" : "info"}>{[describe(shown), ...problems].join("\n")}</Banner>
      </output>
    )
  );
  return (
    <>
      <Setting
        name="Import conversations"
        hint="From a ChatGPT, Claude, Open WebUI or agent-smith export."
        outcome={outcome}
      >
        <FileButton
          className="button"
          aria-busy={running}
          disabled={running}
          onFiles={([file]) => file && startImport(file)}
        >
          {running ? "Importing…" : "Import"}
        </FileButton>
      </Setting>
      <Setting name="Export conversations" hint="All of this profile's, as JSON that imports again.">
        <button type="button" className="button" onClick={() => exportAll().catch(toastError)}>
          Export
        </button>
      </Setting>
    </>
  );
}

/** The import's progress and outcome, for while Settings is closed. */
export function ImportNotice() {
  const { latest } = useImport();
  if (!latest || latest.seen) return null;
  const problems = latest.report?.problems.length;
  return (
    <ToastCard failed={!!(latest.error || problems)} onDismiss={markSeen}>
      <span className="wrap-anywhere">
        {describe(latest)}
        {problems ? " Not all of the file could be read. Settings has the details." : ""}
      </span>
    </ToastCard>
  );
}
