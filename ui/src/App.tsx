import { useEffect, useLayoutEffect } from "react";
import { useLocked } from "./api/client";
import { useStatusQuery } from "./api/queries";
import { Chat } from "./chat/Chat";
import { focusComposer } from "./chat/Composer";
import { Toasts } from "./components/Toasts";
import { CollectionScreen } from "./knowledge/CollectionScreen";
import { KnowledgeScreen } from "./knowledge/KnowledgeScreen";
import { useEvent } from "./lib/hooks";
import { followAccessKey, usePreferences } from "./lib/preferences";
import { navigate, useRoute } from "./lib/route";
import { MemoryScreen } from "./memory/MemoryScreen";
import { ModelsScreen } from "./models/ModelsScreen";
import { PullWatcher } from "./models/pulls";
import { SettingsDialog } from "./settings/SettingsDialog";
import { ImportNotice } from "./settings/Transfer";
import { Unlock } from "./settings/Unlock";
import { SearchDialog } from "./sidebar/SearchDialog";
import { Sidebar } from "./sidebar/Sidebar";
import { showDialog, useShell } from "./sidebar/shell";

function shortcut(event: KeyboardEvent) {
  const keys = [
    (event.ctrlKey || event.metaKey) && "mod",
    event.shiftKey && "shift",
    event.key?.toLowerCase(),
  ];
  const action = {
    "mod+k": () => showDialog("search"),
    "mod+shift+o": () => navigate(),
    "shift+escape": focusComposer,
  }[keys.filter(Boolean).join("+")];
  if (!action) return;
  event.preventDefault();
  action();
}

export function App() {
  const theme = usePreferences((state) => state.theme);
  const profile = usePreferences((state) => state.profile);
  const dialog = useShell((state) => state.dialog);
  const locked = useLocked();
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
  }, [theme]);
  // The server may have bound this browser's key to a profile since it signed in.
  const { data: status, error } = useStatusQuery();
  const bound = status?.profile;
  useEffect(() => {
    if (bound && bound !== profile) usePreferences.setState({ profile: bound });
  }, [bound, profile]);
  useEvent("keydown", shortcut);
  useEvent("storage", followAccessKey);

  if (locked) return <Unlock />;
  // What this browser holds, such as a draft, is shown only once the server has said whose it is.
  if (!(status || error) || (bound && bound !== profile)) return null;
  return (
    <div className="flex h-dvh overflow-hidden">
      <button
        type="button"
        className="button primary fixed top-2 left-2 z-60 not-focus:sr-only"
        onClick={() => document.querySelector("main")?.focus()}
      >
        Skip the sidebar
      </button>
      <Sidebar />
      <main tabIndex={-1} className="min-w-0 flex-1 outline-none">
        <CurrentScreen profile={profile} />
      </main>
      {dialog === "search" && <SearchDialog onClose={() => showDialog()} />}
      {dialog === "settings" && <SettingsDialog onClose={() => showDialog()} />}
      <Toasts>{dialog !== "settings" && <ImportNotice />}</Toasts>
      <PullWatcher />
    </div>
  );
}

function CurrentScreen({ profile }: { profile: string }) {
  const [screen, name, message] = useRoute();
  switch (screen) {
    case "knowledge":
      return name ? <CollectionScreen key={name} name={name} /> : <KnowledgeScreen />;
    case "memory":
      return <MemoryScreen />;
    case "models":
      return <ModelsScreen />;
    default:
      return (
        <Chat
          key={profile}
          id={(screen === "c" && name) || undefined}
          temporary={screen === "temporary"}
          soughtId={Number(message) || undefined}
        />
      );
  }
}
