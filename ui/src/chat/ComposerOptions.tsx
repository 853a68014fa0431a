/** The switches under the text: what an answer may draw on. */
import { BookOpen, Globe, Lightbulb, Settings2 } from "lucide-react";
import { useStatus } from "../api/queries";
import { Menu, MenuChoice, MenuItem, MenuLabel, MenuSeparator } from "../components/Menu";
import { navigate } from "../lib/route";
import { useWebChoice } from "../settings/WebChoice";
import { useChosenCollections, useChosenModel } from "./chosen";
import { changeSettings, useSession } from "./session";

export function useWebSwitch() {
  const allowed = useStatus()?.web_allowed;
  const { provider } = useChosenModel();
  const { choice } = useWebChoice();
  const configured = provider?.web_search;
  const usually =
    choice !== "never" && (configured === true || (configured === "ask" && choice === "always"));
  const wanted = useSession((session) => session.settings.web_search) ?? usually;
  // Switched off again, it goes back to asking where that is the default.
  const off = usually ? false : null;
  return {
    allowed,
    on: !!allowed && wanted,
    toggle: () => changeSettings({ web_search: wanted ? off : true }),
  };
}

export function WebSwitch() {
  const { allowed, on, toggle } = useWebSwitch();
  return (
    <button
      type="button"
      role="switch"
      aria-checked={on}
      aria-label="Ground with web"
      title={
        allowed
          ? "Sends a short query, made from what you type, to a search engine"
          : "Web search is turned off on this server"
      }
      disabled={!allowed}
      className="chip"
      onClick={toggle}
    >
      <Globe className={on ? "text-accent" : ""} />
      <span className="max-sm:hidden">Ground with web</span>
      <span className="sm:hidden">Web</span>
    </button>
  );
}

export function ThinkingSwitch() {
  const { model, provider } = useChosenModel();
  const on = !!(useSession((session) => session.settings.thinking) ?? provider?.think);
  if (!model?.thinking) return null;
  return (
    <button
      type="button"
      role="switch"
      aria-checked={on}
      className="chip"
      onClick={() => changeSettings({ thinking: !on })}
    >
      <Lightbulb className={on ? "text-accent" : ""} />
      <span className="max-sm:sr-only">Think</span>
    </button>
  );
}

export function CollectionPicker() {
  const { available, chosen, gone, automatic } = useChosenCollections();
  if (!available.length && !gone.length) return null;
  const names = chosen.map(({ name }) => name);
  const toggle = (name: string) =>
    changeSettings({
      collections: names.includes(name) ? names.filter((other) => other !== name) : [...names, name],
    });
  const summary =
    names.length === 1 ? names[0] : names.length ? `${names.length} collections` : "No knowledge";

  return (
    <Menu
      trigger={
        <button type="button" className={`chip ${automatic ? "" : "bg-soft text-ink"}`}>
          <BookOpen />
          <span className="sr-only">Collections: </span>
          <span className="truncate">{automatic ? "Knowledge" : summary}</span>
        </button>
      }
    >
      <MenuChoice checked={automatic} onSelect={() => changeSettings({ collections: null })}>
        Automatic
        <div className="text-xs text-muted">Every collection that this model may see</div>
      </MenuChoice>
      <MenuChoice
        checked={!automatic && !names.length && !gone.length}
        onSelect={() => changeSettings({ collections: [] })}
      >
        None
      </MenuChoice>
      <MenuSeparator />
      <MenuLabel>Only these</MenuLabel>
      {available.map(({ name }) => (
        <MenuChoice
          key={name}
          multiple
          checked={!automatic && names.includes(name)}
          onSelect={() => (automatic ? changeSettings({ collections: [name] }) : toggle(name))}
        >
          <div className="truncate">{name}</div>
        </MenuChoice>
      ))}
      {gone.map((name) => (
        <MenuChoice key={name} multiple checked onSelect={() => changeSettings({ collections: names })}>
          <div className="truncate">{name}</div>
          <div className="text-xs text-muted">Deleted, or no longer shared</div>
        </MenuChoice>
      ))}
      <MenuSeparator />
      <MenuItem icon={Settings2} onSelect={() => navigate("knowledge")}>
        Manage knowledge
      </MenuItem>
    </Menu>
  );
}
