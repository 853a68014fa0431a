/** What the conversation's settings come to, once the server's defaults are filled in. */
import { useKnowledge, useProviders, useStatus } from "../api/queries";
import { useSession } from "./session";

export function useChosenModel() {
  const { data } = useProviders();
  const id = useSession((session) => session.settings.model) ?? data?.default_model ?? null;
  const provider = data?.providers.find(({ name }) => id?.startsWith(`${name}/`));
  const model = provider?.models.find((model) => model.id === id || model.id === `${id}:latest`);
  // Ollama forwards these names even when it does not list them.
  const cloudName = provider?.kind === "ollama" && /[:-]cloud$/.test(id ?? "");
  return { id, provider, model, remote: model?.remote ?? (provider?.remote || cloudName) };
}

export function useChosenCollections() {
  const { provider, remote } = useChosenModel();
  const named = useSession((session) => session.settings.collections);
  const allowed = useStatus()?.documents_allowed;
  const listed = useKnowledge().data?.collections;
  const all = listed ?? [];
  const available = allowed ? all.filter(({ enabled, name }) => enabled || named?.includes(name)) : [];
  const ownByDefault = !remote || provider?.allow_documents;
  const chosen = available.filter(({ name, shipped }) =>
    named ? named.includes(name) : shipped || ownByDefault,
  );
  const gone = (allowed && listed && named?.filter((name) => !all.some((one) => one.name === name))) || [];
  return { available, chosen, gone, automatic: !named };
}
