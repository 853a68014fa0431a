import { Download } from "lucide-react";
import { useState } from "react";
import { useProviders, useStatus } from "../api/queries";
import { bytes } from "../lib/format";
import { href } from "../lib/route";
import { WebChoice } from "../settings/WebChoice";
import { ProviderDialog } from "./ProviderDialog";
import { PullStatus } from "./PullStatus";
import { pull, useBuiltinModels } from "./pulls";

/** One button from no model to one. It also notices an Ollama that starts meanwhile. */
export function FirstRun() {
  useProviders(2000);
  const { offline, operator } = useStatus() ?? {};
  const { data } = useBuiltinModels();
  const [adding, setAdding] = useState(false);
  const model = data?.offered.find(({ name }) => name === data.recommended);
  if (operator === false)
    return (
      <>
        <h1 className="text-2xl font-medium tracking-tight">No model is connected</h1>
        <p className="text-muted">Ask whoever runs this server to add one.</p>
      </>
    );
  return (
    <>
      <h1 className="text-2xl font-medium tracking-tight">Get a model to write answers</h1>
      {offline ? (
        <p className="text-muted">
          agent-smith runs offline, so it downloads nothing. Add a GGUF file from disk on the Models screen.
        </p>
      ) : (
        model && (
          <div className="card mt-3 w-full max-w-xl space-y-3 rounded-2xl p-4">
            <PullStatus provider="builtin">
              <p className="text-muted">{model.good_for}</p>
              <button type="button" className="button primary" onClick={() => pull("builtin", model.source)}>
                <Download /> Download {model.name}
              </button>
              <p className="text-xs text-muted">
                {bytes(model.size)} from huggingface.co · {model.licence} · runs on this machine
              </p>
            </PullStatus>
          </div>
        )
      )}
      <p className="text-muted">
        <a className="link text-ink" href={href("models")}>
          See other models
        </a>
        , start Ollama, or{" "}
        <button type="button" className="link text-ink" onClick={() => setAdding(true)}>
          add a provider
        </button>
        .
      </p>
      <div className="w-full max-w-xl text-start">
        <WebChoice />
      </div>
      {adding && <ProviderDialog onClose={() => setAdding(false)} />}
    </>
  );
}
