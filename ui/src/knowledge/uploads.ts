/** Files on their way into each collection. They go on while another screen is shown. */
import { create } from "zustand";
import { ApiError, api, dataOf, upload } from "../api/client";
import { count, messageOf } from "../lib/format";
import { usePreferences, useProfile } from "../lib/preferences";
import { toast } from "../lib/toast";
import { at, type Collection, changed } from "./collections";

type Target = Pick<Collection, "id" | "name">;

/** A file that was stored beside an earlier upload of its name. */
interface Namesake {
  file: File;
  source: string;
  earlier: string;
}

interface Uploads {
  /** The first is being sent. */
  queue: { file: File; replace: boolean }[];
  sending?: AbortController;
  refusals: string[];
  namesakes: Namesake[];
  /** The names of files that a cancellation or a reload cut off. */
  unsent: string[];
}

const NONE: Uploads = { queue: [], refusals: [], namesakes: [], unsent: [] };
const STORED_AS = "agent-smith:unsent-uploads";

const unsentOf = ({ unsent, queue }: Uploads) => [...unsent, ...queue.map(({ file }) => file.name)];
const keyOf = (id: string, profile = usePreferences.getState().profile) => `${id} ${profile}`;

// A page cannot open the user's files again after a reload, but it can say which ones are missing.
const cutOff: [string, string[]][] = JSON.parse(sessionStorage.getItem(STORED_AS) ?? "[]");
const useAll = create<Record<string, Uploads>>(() =>
  Object.fromEntries(cutOff.map(([key, unsent]) => [key, { ...NONE, unsent }])),
);

addEventListener("beforeunload", (event) => {
  if (Object.values(useAll.getState()).some(({ queue }) => queue.length)) event.preventDefault();
});

useAll.subscribe((all) => {
  const unsent = Object.entries(all).map(([key, uploads]) => [key, unsentOf(uploads)]);
  sessionStorage.setItem(STORED_AS, JSON.stringify(unsent));
});

const current = (key: string) => useAll.getState()[key] ?? NONE;

function update(key: string, change: (before: Uploads) => Partial<Uploads>) {
  useAll.setState({ [key]: { ...current(key), ...change(current(key)) } });
}

export function useUploads(id = "") {
  const key = keyOf(id, useProfile());
  return useAll((all) => all[key] ?? NONE);
}

export function uploadFiles(target: Target, files: File[], replace = false) {
  const key = keyOf(target.id);
  update(key, ({ queue, unsent, namesakes }) => ({
    queue: [...queue, ...files.map((file) => ({ file, replace }))],
    unsent: unsent.filter((name) => !files.some((file) => file.name === name)),
    namesakes: namesakes.filter(({ file }) => !files.includes(file)),
  }));
  if (!current(key).sending) sendAll(key, target);
}

function stop(key: string, causes: string[] = []) {
  current(key).sending?.abort();
  update(key, (before) => ({
    queue: [],
    sending: undefined,
    unsent: unsentOf(before),
    refusals: [...before.refusals, ...causes],
  }));
}

export const cancelUploads = ({ id }: Target) => stop(keyOf(id));

export const dismissUnsent = ({ id }: Target) => update(keyOf(id), () => ({ unsent: [], refusals: [] }));

export const keepBoth = ({ id }: Target) => update(keyOf(id), () => ({ namesakes: [] }));

/** One by one, so that a file which is refused costs only itself. */
async function sendAll(key: string, { id, name }: Target) {
  const sending = new AbortController();
  const { signal } = sending;
  const { profile } = usePreferences.getState();
  update(key, () => ({ sending, refusals: [] }));
  for (let next = current(key).queue[0]; next; next = current(key).queue[0]) {
    const { file, replace } = next;
    const params = { ...at(name), query: { replace, collection_id: id, profile_id: profile } };
    try {
      const call = api.POST("/api/collections/{name}/upload", { params, signal, ...upload(file, "files") });
      for (const { source, earlier } of (await changed(dataOf(call))).uploads)
        if (earlier)
          update(key, ({ namesakes }) => ({ namesakes: [...namesakes, { file, source, earlier }] }));
    } catch (error) {
      if (signal.aborted) return;
      // The server is out of reach, or the page is being left.
      if (!(error instanceof ApiError)) return stop(key, [messageOf(error)]);
      if (error.status === 404) {
        const lost = count(current(key).queue.length, "file");
        toast(`${name} was deleted, so the upload stopped with ${lost} to go.`, { failed: true });
        return useAll.setState({ [key]: NONE });
      }
      update(key, ({ refusals }) => ({ refusals: [...refusals, `${file.name}: ${messageOf(error)}`] }));
    }
    if (signal.aborted) return;
    update(key, ({ queue }) => ({ queue: queue.slice(1) }));
  }
  update(key, () => ({ sending: undefined }));
}
