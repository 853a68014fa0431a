import { Download, Pencil, Trash2 } from "lucide-react";
import { useState } from "react";
import { api, dataOf } from "../api/client";
import { useIsOperator, useProviders, useStatus } from "../api/queries";
import { FormDialog } from "../components/Form";
import { IconButton } from "../components/IconButton";
import { bytes } from "../lib/format";
import { abilities, isLanguageModel } from "./abilities";
import { ProviderDialog } from "./ProviderDialog";
import { PullForm } from "./PullForm";
import { PullStatus } from "./PullStatus";
import { pull, useBuiltinModels } from "./pulls";
import { type Provider, Whereabouts } from "./Whereabouts";

export function BuiltinSection({ provider }: { provider: Provider }) {
  const providers = useProviders();
  const { data, mutate } = useBuiltinModels();
  const offline = useStatus()?.offline;
  const operator = useIsOperator();
  const [editing, setEditing] = useState(false);
  const [removing, setRemoving] = useState<string>();
  const models = provider.models.filter(({ id }) => isLanguageModel(id));
  const offered = offline ? [] : data?.offered.filter(({ name }) => !models.some((m) => m.name === name));

  async function remove(name: string) {
    await mutate(dataOf(api.DELETE("/api/builtin-models/{name}", { params: { path: { name } } })));
    await providers.mutate();
  }

  if (!operator && !models.length) return null;
  return (
    <section aria-label="Built-in models" className="space-y-3 pt-2">
      <div className="flex items-start">
        <div className="min-w-0 flex-1">
          <div className="flex flex-wrap items-center gap-2">
            <h2 className="text-base font-semibold">Built-in models</h2>
            <Whereabouts provider={provider} />
          </div>
          <p className="mt-1 text-[13px] text-muted">
            agent-smith runs these itself, with nothing else installed.
          </p>
        </div>
        {operator && <IconButton icon={Pencil} label="Edit builtin" onClick={() => setEditing(true)} />}
      </div>
      {models.length > 0 && (
        <ul aria-label="Installed models" className="card divide-y">
          {models.map((model) => {
            const files = data?.installed.find(({ name }) => name === model.name);
            return (
              <li key={model.id} className="flex items-center gap-2 px-4 py-2.5">
                <div className="min-w-0 flex-1">
                  <span className="me-2 wrap-anywhere">{model.name}</span>
                  {model.id === providers.data?.default_model && <span className="badge">Default</span>}
                  <p className="text-[13px] text-muted">
                    {[abilities(model), files && bytes(files.size), files?.licence]
                      .filter(Boolean)
                      .join(" · ")}
                  </p>
                </div>
                {operator && (
                  <IconButton
                    icon={Trash2}
                    label={`Remove ${model.name}`}
                    onClick={() => setRemoving(model.name)}
                  />
                )}
              </li>
            );
          })}
        </ul>
      )}
      {operator && (
        <PullStatus provider="builtin">
          {offered?.map(({ name, source, size, licence, good_for }) => (
            <div key={name} className="card flex items-center gap-3 border-dashed px-4 py-2.5">
              <div className="min-w-0 flex-1">
                <span className="me-2">{name}</span>
                {name === data?.recommended && <span className="badge">Suits this machine</span>}
                <p className="text-[13px] text-muted">
                  {good_for} {bytes(size)}, {licence}.
                </p>
              </div>
              <button
                type="button"
                className="button"
                aria-label={`Get ${name}`}
                onClick={() => pull("builtin", source)}
              >
                <Download /> Get
              </button>
            </div>
          ))}
          <PullForm
            provider="builtin"
            label={
              offline ? "Path of a GGUF file" : "A huggingface.co repository, or the path of a GGUF file"
            }
          />
        </PullStatus>
      )}
      {editing && <ProviderDialog provider={provider} onClose={() => setEditing(false)} />}
      {removing && (
        <FormDialog
          title={`Remove ${removing}?`}
          description="Its files are deleted. Conversations with it stay, and can go on with another model."
          action="Remove"
          destructive
          onSubmit={() => remove(removing)}
          onClose={() => setRemoving(undefined)}
        />
      )}
    </section>
  );
}
