/** This tab's latest import. It outlives the Settings dialog and, once its file has arrived, a reload. */
import { create } from "zustand";
import { createJSONStorage, persist } from "zustand/middleware";
import { ApiError, api, dataOf, type Schemas, upload } from "../api/client";
import { count, messageOf } from "../lib/format";
import { usePreferences } from "../lib/preferences";
import { reload } from "../sidebar/conversations";

interface Import extends Partial<Schemas["ImportProgress"]> {
  id: string;
  profile: string;
  fileName: string;
  /** The user has seen it as it is now, so no notice is due. */
  seen?: boolean;
}

const POLL_MILLISECONDS = 1000;
const CUT_OFF = "It was cut off. Import the file again: nothing is added twice.";

export const useImport = create<{ latest?: Import }>()(
  persist(() => ({}), { name: "agent-smith:import", storage: createJSONStorage(() => sessionStorage) }),
);

export const isRunning = (job?: Import) => !!job && !job.report && !job.error;

/** Says whether the import is still running. */
function update(id: string, change: Partial<Import>) {
  const { latest } = useImport.getState();
  if (latest?.id !== id || !isRunning(latest)) return false;
  const running = isRunning({ ...latest, ...change });
  useImport.setState({ latest: { ...latest, ...change, seen: running && latest.seen } });
  if (!running) reload();
  return running;
}

export const markSeen = () =>
  useImport.setState(({ latest }) => ({ latest: latest && { ...latest, seen: true } }));

let sendingId: string | undefined;

async function follow(job: Import) {
  const { id, profile } = job;
  const params = { path: { import_id: id }, query: { profile_id: profile } };
  const sending = sendingId === id;
  const change = await dataOf(api.GET("/api/imports/{import_id}", { params })).then(
    (progress) => progress ?? (sending ? {} : { error: CUT_OFF }),
    () => ({}), // the server may come back, and can then tell
  );
  if (update(id, change)) setTimeout(() => follow(job), POLL_MILLISECONDS);
}

export async function startImport(file: File) {
  const id = crypto.getRandomValues(new Uint32Array(2)).join("-");
  const job = { id, profile: usePreferences.getState().profile, fileName: file.name };
  useImport.setState({ latest: job });
  sendingId = id;
  follow(job);
  try {
    const request = { params: { query: { import_id: id } }, ...upload(file) };
    update(id, { report: await dataOf(api.POST("/api/conversations/import", request)) });
  } catch (error) {
    // If only the connection failed, or a proxy tired of waiting, the import may well go on.
    if (error instanceof ApiError && error.status < 500) update(id, { error: messageOf(error) });
  }
  if (sendingId === id) sendingId = undefined;
}

export function describe({ fileName, read, report, error }: Import) {
  if (error) return `The import of ${fileName} failed. ${error}`;
  if (!report) return `Importing ${fileName}…${read ? ` ${count(read, "conversation")} so far.` : ""}`;
  const { imported, updated, already_here, empty, failed, messages, missing_files } = report;
  const lines = [
    `Imported ${count(imported, "conversation")}.`,
    updated && `Added new messages to ${count(updated, "conversation")}.`,
    messages && `${count(messages, "message")} in all.`,
    already_here && `Already here: ${already_here}.`,
    empty && `Skipped as empty: ${empty}.`,
    failed && `Could not be read: ${failed}.`,
    missing_files && `Attached files that the export does not hold: ${missing_files}.`,
  ];
  return lines.filter(Boolean).join(" ");
}

// Leaving would cut off a file that is still on its way.
addEventListener("beforeunload", (event) => {
  if (sendingId && useImport.getState().latest?.read === undefined) event.preventDefault();
});

const { latest: unfinished } = useImport.getState();
if (unfinished && isRunning(unfinished)) follow(unfinished);
