import { Pencil, Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { api, dataOf } from "../api/client";
import { useIsOperator, useProviders, useStatus } from "../api/queries";
import { Banner, Failure } from "../components/Banner";
import { FormDialog } from "../components/Form";
import { IconButton } from "../components/IconButton";
import { LongList } from "../components/LongList";
import { Screen } from "../components/Screen";
import { count } from "../lib/format";
import { abilities } from "./abilities";
import { BuiltinSection } from "./BuiltinSection";
import { ProviderDialog } from "./ProviderDialog";
import { PullForm } from "./PullForm";
import { PullStatus } from "./PullStatus";
import { STATES } from "./states";
import { type Provider, Whereabouts } from "./Whereabouts";

export function ModelsScreen() {
  const { data, error } = useProviders(3000);
  const operator = useIsOperator();
  const [adding, setAdding] = useState(false);
  return (
    <Screen
      title="Models"
      description="Where answers come from. Pick one for each conversation, at the top of the chat."
      actions={
        operator && (
          <button type="button" className="button primary" onClick={() => setAdding(true)}>
            <Plus /> Add a provider
          </button>
        )
      }
    >
      <Failure error={error} />
      {data?.providers
        .toSorted((a, b) => Number(b.kind === "builtin") - Number(a.kind === "builtin"))
        .map((provider) =>
          provider.kind === "builtin" ? (
            <BuiltinSection key={provider.name} provider={provider} />
          ) : (
            <ProviderSection key={provider.name} provider={provider} defaultModel={data.default_model} />
          ),
        )}
      {adding && <ProviderDialog onClose={() => setAdding(false)} />}
    </Screen>
  );
}

function ProviderSection({ provider, defaultModel }: { provider: Provider; defaultModel: string | null }) {
  const { name, kind, state, models, context_length } = provider;
  const { mutate } = useProviders();
  const offline = useStatus()?.offline;
  const operator = useIsOperator();
  const [dialog, setDialog] = useState<"edit" | "remove">();
  const close = () => setDialog(undefined);
  const remove = async () =>
    mutate(await dataOf(api.DELETE("/api/providers/{name}", { params: { path: { name } } })));

  return (
    <section aria-label={name} className="space-y-3 pt-2">
      <div className="flex items-start">
        <div className="min-w-0 flex-1">
          <div className="flex flex-wrap items-center gap-2">
            <h2 className="text-base font-semibold">{name}</h2>
            <span className={`badge ${STATES[state].colours}`}>{STATES[state].label}</span>
            <Whereabouts provider={provider} />
          </div>
          <p className="mt-1 text-[13px] wrap-anywhere text-muted">
            {provider.base_url} · Context size:{" "}
            {context_length ? count(context_length, "token") : "automatic"}
            {provider.has_key && " · Key set"}
          </p>
        </div>
        {operator && provider.saved && (
          <IconButton icon={Trash2} label={`Remove ${name}`} onClick={() => setDialog("remove")} />
        )}
        {operator && <IconButton icon={Pencil} label={`Edit ${name}`} onClick={() => setDialog("edit")} />}
      </div>
      {provider.error && <Banner tone="warn">{provider.error}</Banner>}
      {models.length > 0 && (
        <LongList label={`Models of ${name}`} items={models} textOf={(model) => model.name}>
          {(model) => (
            <li key={model.id} className="flex flex-wrap items-center gap-x-2 px-4 py-2.5">
              <span className="wrap-anywhere">{model.name}</span>
              {model.id === defaultModel && <span className="badge">Default</span>}
              {model.remote !== provider.remote && <Whereabouts provider={provider} remote={model.remote} />}
              <span className="text-[13px] text-muted max-sm:w-full sm:ms-auto">{abilities(model)}</span>
            </li>
          )}
        </LongList>
      )}
      {state === "ready" && !models.length && (
        <p className="text-muted">
          {kind === "ollama" ? "It has no chat model yet." : "It lists no chat model. Edit it to name one."}
        </p>
      )}
      {operator && state === "ready" && kind === "ollama" && !offline && (
        <PullStatus provider={name}>
          <PullForm provider={name} suggest={!models.length} />
        </PullStatus>
      )}
      {dialog === "edit" && <ProviderDialog provider={provider} onClose={close} />}
      {dialog === "remove" && (
        <FormDialog
          title={`Remove ${name}?`}
          description="The settings and the key saved from this page are deleted. What the config file or the environment says about it stays."
          action="Remove"
          destructive
          onSubmit={remove}
          onClose={close}
        />
      )}
    </section>
  );
}
