import { ChevronDown, Settings2 } from "lucide-react";
import { Fragment, useEffect } from "react";
import { useIsOperator, useProviders } from "../api/queries";
import { Menu, MenuChoice, MenuItem, MenuLabel, MenuSeparator } from "../components/Menu";
import { usePreferences } from "../lib/preferences";
import { navigate } from "../lib/route";
import { abilities, isLanguageModel } from "../models/abilities";
import { STATES } from "../models/states";
import { Whereabouts } from "../models/Whereabouts";
import { useChosenModel } from "./chosen";
import { changeSettings, useSession } from "./session";

function choose(model: string | null) {
  changeSettings({ model });
  // Quoting is a stopgap: new chats should move to a real model as soon as there is one.
  usePreferences.setState({ model: model && isLanguageModel(model) ? model : null });
}

export function openModelPicker() {
  document
    .getElementById("model-picker")
    ?.querySelector("button")
    ?.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowDown", bubbles: true }));
}

export function ModelPicker() {
  const operator = useIsOperator();
  const { data, mutate } = useProviders();
  const { id, provider, model, remote } = useChosenModel();
  const remembered = useSession((session) => !session.id && !!session.settings.model);
  const gone = remembered && data && !model && (!provider || provider.state === "ready");
  const name = id && !isLanguageModel(id) ? "No model" : (id?.slice(id.indexOf("/") + 1) ?? "Choose a model");

  useEffect(() => {
    if (gone) choose(null);
  }, [gone]);

  return (
    <div id="model-picker" className="flex min-w-0 items-center gap-1">
      <Menu
        onOpen={mutate}
        trigger={
          <button
            type="button"
            className="flex h-9 min-w-0 items-center gap-1 rounded-lg px-2.5 text-[15px] font-medium hover:bg-soft aria-expanded:bg-soft"
          >
            <span className="sr-only">Model: </span>
            <span className="truncate">
              {name.replace(/:latest$/, "")}
              {name.endsWith(":latest") && <span className="max-sm:hidden">:latest</span>}
            </span>
            <ChevronDown className="text-muted" />
          </button>
        }
      >
        {data?.providers.map((provider) => (
          <Fragment key={provider.name}>
            <MenuLabel>
              {provider.name}
              {provider.state === "ready" ? (
                <Whereabouts provider={provider} />
              ) : (
                <span className="badge">{STATES[provider.state].label}</span>
              )}
            </MenuLabel>
            {provider.models.map((offered) => (
              <MenuChoice key={offered.id} checked={offered === model} onSelect={() => choose(offered.id)}>
                <div className="flex items-center gap-2">
                  <span className="truncate">{offered.name}</span>
                  {offered.remote !== provider.remote && (
                    <Whereabouts provider={provider} remote={offered.remote} />
                  )}
                </div>
                <div className="text-xs text-muted">{abilities(offered)}</div>
              </MenuChoice>
            ))}
          </Fragment>
        ))}
        <MenuSeparator />
        <MenuItem icon={Settings2} onSelect={() => navigate("models")}>
          {operator ? "Manage models" : "About these models"}
        </MenuItem>
      </Menu>
      {provider && <Whereabouts provider={provider} remote={remote} />}
    </div>
  );
}
