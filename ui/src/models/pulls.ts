/** Model downloads. The server runs them, so they outlive a screen, a dialog and a reload. */
import { useState } from "react";
import useSWR, { mutate } from "swr";
import { api, dataOf, type Schemas } from "../api/client";
import { useIsOperator } from "../api/queries";
import { toast, toastError } from "../lib/toast";

type Pull = Schemas["PullState"];

const watched = new Set<string>();

async function noticed(call: Promise<{ data?: Pull[] }>) {
  const pulls = await dataOf(call);
  for (const { provider, model, running, error } of pulls) {
    if (running) watched.add(provider);
    else if (watched.delete(provider)) {
      await Promise.all([mutate("providers"), mutate("builtin-models")]);
      if (!error) toast(`${model} is ready`);
      else if (!document.querySelector(`[data-pull="${provider}"]`)) toast(error, { failed: true });
    }
  }
  return pulls;
}

function usePulls({ poll = false } = {}) {
  const [running, setRunning] = useState(false);
  const { data = [] } = useSWR(useIsOperator() ? "pulls" : null, () => noticed(api.GET("/api/pulls")), {
    refreshInterval: poll && running ? 500 : 0,
    dedupingInterval: 400,
  });
  if (running !== data.some((pull) => pull.running)) setRunning(!running);
  return data;
}

/** Follows downloads on every screen. */
export function PullWatcher() {
  usePulls({ poll: true });
  return null;
}

export const usePull = (name: string) => usePulls().find(({ provider }) => provider === name);

const show = (call: Promise<{ data?: Pull[] }>) => mutate("pulls", noticed(call)).catch(toastError);

export const pull = (name: string, model: string) =>
  show(api.POST("/api/providers/{name}/pull", { params: { path: { name } }, body: { model } }));

export const cancelPull = (name: string) =>
  show(api.DELETE("/api/providers/{name}/pull", { params: { path: { name } } }));

export const useBuiltinModels = () =>
  useSWR(useIsOperator() ? "builtin-models" : null, () => dataOf(api.GET("/api/builtin-models")));
