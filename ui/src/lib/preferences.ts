/** What this browser remembers. Everything else lives on the server. */
import { create } from "zustand";
import { persist } from "zustand/middleware";
import { useMediaQuery } from "./hooks";

export type Theme = "system" | "light" | "dark";

interface Preferences {
  theme: Theme;
  /** This tab's. A new tab starts with the one that was used last. */
  profile: string;
  sidebar: boolean;
  accessKey: string;
  /** The model last picked, which new conversations start with. */
  model: string | null;
}

const STORED_AS = "agent-smith:preferences";
const TAB_PROFILE = "agent-smith:profile";

export const usePreferences = create<Preferences>()(
  persist(
    (): Preferences => ({ theme: "system", profile: "default", sidebar: true, accessKey: "", model: null }),
    {
      name: STORED_AS,
      merge(stored, defaults) {
        const { theme, profile, sidebar, accessKey, model } = { ...defaults, ...(stored as Preferences) };
        return { theme, profile: sessionStorage.getItem(TAB_PROFILE) ?? profile, sidebar, accessKey, model };
      },
    },
  ),
);

const keepTabProfile = ({ profile }: Preferences) => sessionStorage.setItem(TAB_PROFILE, profile);
keepTabProfile(usePreferences.getState());
usePreferences.subscribe(keepTabProfile);

/** A tab that went on with a key that another tab has forgotten would also store it again. */
export function followAccessKey({ key, newValue }: StorageEvent) {
  if (key !== STORED_AS || !newValue) return;
  if (JSON.parse(newValue).state.accessKey === usePreferences.getState().accessKey) return;
  sessionStorage.clear();
  location.reload();
}

export const useProfile = () => usePreferences((state) => state.profile);

export function useDark() {
  const theme = usePreferences((state) => state.theme);
  const systemDark = useMediaQuery("(prefers-color-scheme: dark)");
  return theme === "system" ? systemDark : theme === "dark";
}
