import { useStatus } from "../api/queries";
import { Dialog } from "../components/Dialog";
import { Disclosure } from "../components/Disclosure";
import { type Theme, usePreferences } from "../lib/preferences";
import { ProfilePicker } from "../memory/ProfilePicker";
import { Setting } from "./Setting";
import { signOut } from "./signOut";
import { Transfer } from "./Transfer";
import { WebChoice } from "./WebChoice";

const MODIFIER = navigator.userAgent.includes("Mac") ? "⌘" : "Ctrl";
const SHORTCUTS = {
  "Search conversations": `${MODIFIER} K`,
  "New chat": `${MODIFIER} Shift O`,
  "Go to the message box": "Shift Esc",
  "New line": "Shift Enter",
  "Stop the answer": "Esc",
};

const lock = () => signOut().finally(() => location.reload());

export function SettingsDialog({ onClose }: { onClose: () => void }) {
  const { theme, accessKey } = usePreferences();
  const status = useStatus();
  return (
    <Dialog title="Settings" onClose={onClose}>
      <div className="-mt-2 divide-y">
        <Setting name="Theme">
          <select
            aria-label="Theme"
            className="input w-auto"
            value={theme}
            onChange={(event) => usePreferences.setState({ theme: event.target.value as Theme })}
          >
            <option value="system">System</option>
            <option value="light">Light</option>
            <option value="dark">Dark</option>
          </select>
        </Setting>
        <Setting name="Profile" hint="Each has its own conversations and memories.">
          <ProfilePicker />
        </Setting>
        <WebChoice />
        <Transfer />
        {accessKey && (
          <Setting name="Access key" hint="This browser remembers it. Forgetting it also erases your drafts.">
            <button type="button" className="button" onClick={lock}>
              Forget it
            </button>
          </Setting>
        )}
        <Disclosure summary="Keyboard shortcuts" className="py-2.5">
          <dl className="space-y-1.5 pb-1">
            {Object.entries(SHORTCUTS).map(([action, keys]) => (
              <div key={action} className="flex justify-between">
                <dt>{action}</dt>
                <dd className="badge rounded-md">{keys}</dd>
              </div>
            ))}
          </dl>
        </Disclosure>
        {status && (
          <p className="pt-3 text-xs leading-5 wrap-anywhere text-muted">
            agent-smith {status.version}
            {status.offline && ", running offline"}.
            {status.data_dir && ` Your data is in ${status.database ?? status.data_dir}`}
          </p>
        )}
      </div>
    </Dialog>
  );
}
