import { useState } from "react";
import { api, dataOf, type Schemas } from "../api/client";
import { useProviders } from "../api/queries";
import { Field, type Fields, FormDialog } from "../components/Form";
import { toast } from "../lib/toast";
import type { Provider } from "./Whereabouts";

const PRESETS = {
  OpenAI: { name: "openai", kind: "openai", base_url: "https://api.openai.com/v1" },
  Anthropic: { name: "anthropic", kind: "anthropic", base_url: "https://api.anthropic.com" },
  "OpenAI-compatible server (llama.cpp, LM Studio, vLLM, OpenRouter)": {
    name: "",
    kind: "openai",
    base_url: "",
  },
  "Another Ollama": { name: "", kind: "ollama", base_url: "" },
} as const;

/** Adds a provider, or changes the one that is given. */
export function ProviderDialog({ provider, onClose }: { provider?: Provider; onClose: () => void }) {
  const { data, mutate } = useProviders();
  const [choice, setChoice] = useState<keyof typeof PRESETS>("OpenAI");
  const preset = PRESETS[choice];
  const start = provider ?? preset;
  const isServer = start.kind !== "builtin";

  async function save(field: Fields) {
    const name = provider?.name ?? field("name");
    if (!provider && data?.providers.some((other) => other.name === name)) {
      throw new Error(`There is a provider named ${name} already. Edit that one, or choose another name.`);
    }
    const entered: Schemas["ProviderChanges"] = {
      ...(!provider && { kind: preset.kind }),
      ...(field("key") && { api_key: field("key") }),
      ...(isServer && { base_url: field("url") }),
      model: field("model") || null,
      context_length: Number(field("context")) || null,
      allow_documents: field("documents") === "on",
    };
    // Only what changed is saved, so the rest goes on following the config file.
    const body = Object.fromEntries(
      Object.entries(entered).filter(([key, value]) => provider?.[key as keyof Provider] !== value),
    );
    const states = await dataOf(api.PUT("/api/providers/{name}", { params: { path: { name } }, body }));
    const error = states.providers.find((saved) => saved.name === name)?.error;
    if (error) toast(`Saved, but it does not work yet. ${error}`, { failed: true });
    await mutate(states);
  }

  return (
    <FormDialog
      title={provider ? `Edit ${provider.name}` : "Add a provider"}
      action="Save"
      onSubmit={save}
      onClose={onClose}
    >
      {!provider && (
        <Field label="Provider">
          <select value={choice} onChange={(event) => setChoice(event.target.value as typeof choice)}>
            {Object.keys(PRESETS).map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        </Field>
      )}
      {isServer && (
        <>
          <div key={choice} className="flex gap-4 max-sm:flex-col sm:*:last:flex-1">
            {!provider && (
              <Field label="Name">
                <input
                  name="name"
                  size={10}
                  defaultValue={start.name}
                  placeholder="lab"
                  required
                  pattern="[A-Za-z0-9][\w.\-]*"
                  title="Letters, digits, dots and dashes"
                />
              </Field>
            )}
            <Field label="Address">
              <input
                name="url"
                type="url"
                defaultValue={start.base_url ?? ""}
                placeholder={
                  start.kind === "ollama" ? "http://192.168.1.20:11434" : "http://127.0.0.1:8080/v1"
                }
                required
              />
            </Field>
          </div>
          <Field
            label="API key"
            hint={
              provider?.has_key
                ? "Leave it empty to keep the key. A new address needs it again."
                : "Kept in the data folder, and never shown again."
            }
          >
            <input
              key={choice}
              name="key"
              type="password"
              autoComplete="off"
              required={!provider && !!preset.base_url}
              placeholder={provider?.has_key ? "••••••••" : ""}
            />
          </Field>
        </>
      )}
      <Field
        label="Default model"
        hint="Answers when none is chosen. A server that lists no models needs it."
      >
        <input
          name="model"
          autoCapitalize="none"
          spellCheck={false}
          placeholder="Automatic"
          defaultValue={provider?.model ?? ""}
        />
      </Field>
      <Field
        label="Context size"
        hint="In tokens. A larger window holds longer conversations, and takes more memory."
      >
        <input
          name="context"
          type="number"
          min={512}
          placeholder="Automatic"
          defaultValue={provider?.context_length ?? ""}
        />
      </Field>
      {isServer && (
        <label className="flex gap-2.5">
          <input
            name="documents"
            type="checkbox"
            className="mt-0.5 size-4 shrink-0 accent-ink"
            defaultChecked={provider?.allow_documents}
          />
          Let its remote models read my collections, even when I have not chosen them for a conversation
        </label>
      )}
    </FormDialog>
  );
}
