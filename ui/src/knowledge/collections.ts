import { mutate } from "swr";
import type { Schemas } from "../api/client";
import { useKnowledge } from "../api/queries";
import { count } from "../lib/format";
import { usePreferences } from "../lib/preferences";

export type Collection = Schemas["Collection"];

export const useLiveKnowledge = () => useKnowledge(1000);

/** Changes with the files of that collection, or of any. As part of a key, it keeps what is shown current. */
export function useRevision(name?: string) {
  const collections = useLiveKnowledge().data?.collections ?? [];
  return collections
    .filter((one) => one.name === name || (!name && one.enabled))
    .map(({ id, revision }) => `${id} ${revision}`)
    .join();
}

export const mayChange = ({ shared }: Collection, operator: boolean) => operator || !shared;

export const at = (name: string) => ({ path: { name } });

/** Shows the effect of a call at once, without waiting for the next poll. */
export async function changed<T>(call: Promise<T>) {
  const result = await call;
  await mutate(["knowledge", usePreferences.getState().profile]);
  return result;
}

export const contentsOf = ({ files, chunks }: Collection) =>
  `${count(files, "file")} · ${count(chunks, "passage")}`;
