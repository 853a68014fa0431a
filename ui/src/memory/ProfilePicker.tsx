import { ChevronDown, Plus, UserRound } from "lucide-react";
import { useState } from "react";
import { useProfiles, useStatus } from "../api/queries";
import { leave } from "../chat/session";
import { Field, FormDialog } from "../components/Form";
import { Menu, MenuChoice, MenuItem, MenuSeparator } from "../components/Menu";
import { usePreferences, useProfile } from "../lib/preferences";
import { href, navigate } from "../lib/route";

function switchTo(profile: string) {
  if (!profile || profile === usePreferences.getState().profile) return;
  leave();
  if (location.hash.startsWith(href("c", ""))) navigate();
  usePreferences.setState({ profile });
}

export function ProfilePicker() {
  const profile = useProfile();
  const { data, mutate } = useProfiles();
  const [adding, setAdding] = useState(false);
  if (useStatus()?.profile) return <span className="badge block max-w-48 truncate">{profile}</span>;
  const names = new Set([...(data ?? []).map(({ id }) => id), profile]);
  return (
    <>
      <Menu
        onOpen={mutate}
        trigger={
          <button type="button" className="button max-w-48">
            <UserRound />
            <span className="sr-only">Profile: </span>
            <span className="truncate">{profile}</span>
            <ChevronDown className="text-muted" />
          </button>
        }
      >
        {[...names].map((name) => (
          <MenuChoice key={name} checked={name === profile} onSelect={() => switchTo(name)}>
            <div className="truncate">{name}</div>
          </MenuChoice>
        ))}
        <MenuSeparator />
        <MenuItem icon={Plus} onSelect={() => setAdding(true)}>
          New profile
        </MenuItem>
      </Menu>
      {adding && (
        <FormDialog
          title="New profile"
          description="A profile has its own memories and conversations. It is not a login: anyone here can open it."
          action="Create"
          onSubmit={async (field) => switchTo(field("name"))}
          onClose={() => setAdding(false)}
        >
          <Field label="Name">
            <input name="name" required maxLength={200} placeholder="work" />
          </Field>
        </FormDialog>
      )}
    </>
  );
}
