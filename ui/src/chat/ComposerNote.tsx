import { useProviders } from "../api/queries";
import { count, percent, safeUrl } from "../lib/format";
import { href } from "../lib/route";
import { isLanguageModel } from "../models/abilities";
import { STATES } from "../models/states";
import { useChosenCollections, useChosenModel } from "./chosen";
import { openModelPicker } from "./ModelPicker";
import { useSession } from "./session";
import { pathTo } from "./tree";

/** The line under the composer: where the next message goes, and how full the window is. */
export function ComposerNote() {
  const messages = useSession((session) => session.messages);
  const leafId = useSession((session) => session.leafId);
  const measured = pathTo(messages, leafId).findLast(({ answer }) => answer?.window_used)?.answer;
  return (
    <div className="flex min-h-8 items-center justify-between gap-4 px-4 py-1 text-xs text-muted">
      <p>
        <Destination />
      </p>
      {measured?.window_used && measured.model && (
        <WindowMeter used={measured.window_used} size={measured.model.window} />
      )}
    </div>
  );
}

function Destination() {
  const { id, provider, remote } = useChosenModel();
  const hasModel = useProviders().data?.providers.some(({ models }) =>
    models.some(({ id }) => isLanguageModel(id)),
  );
  const own = useChosenCollections().chosen.filter(({ shipped }) => !shipped);
  const models = (text: string) => (
    <a className="link" href={href("models")}>
      {text}
    </a>
  );
  if (id && !isLanguageModel(id))
    return (
      <>
        Answers only quote your documents.{" "}
        {hasModel ? (
          <button type="button" className="link" onClick={openModelPicker}>
            Choose a model
          </button>
        ) : (
          models("Get a model")
        )}
      </>
    );
  if (provider?.error) {
    return (
      <span className="text-danger">
        {provider.name}: {STATES[provider.state].label.toLowerCase()}. {models("Check models")}
      </span>
    );
  }
  if (!remote) return null;
  const host = provider?.remote ? safeUrl(provider.base_url ?? "")?.host : "Ollama's cloud";
  const passages = own.length ? `, with passages from ${own.map(({ name }) => name).join(", ")}` : "";
  return `Messages go to ${host}${passages}.`;
}

function WindowMeter({ used, size }: { used: number; size: number }) {
  return (
    <span
      className="flex shrink-0 items-center gap-1.5 tabular-nums"
      title={`The model's window holds ${count(size, "token")}`}
    >
      <span
        className={`size-3 rounded-full [mask:radial-gradient(transparent_40%,black_45%)] ${used > 0.85 ? "text-warn" : ""}`}
        style={{ background: `conic-gradient(currentColor ${percent(used)}, var(--color-line) 0)` }}
      />
      Window {percent(used)} full
    </span>
  );
}
