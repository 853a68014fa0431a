import { Download, Ellipsis, Pencil, Pin, PinOff, Trash2 } from "lucide-react";
import { useState } from "react";
import { Field, FormDialog } from "../components/Form";
import { IconButton } from "../components/IconButton";
import { Menu, MenuItem, MenuSeparator } from "../components/Menu";
import { href, navigate } from "../lib/route";
import { toastError } from "../lib/toast";
import { change, exportMarkdown, remove, type Summary } from "./conversations";

interface Props {
  conversation: Summary;
  label: string;
  className?: string;
}

export function ConversationMenu({ conversation, label, className }: Props) {
  const { id, title, pinned } = conversation;
  const [renaming, setRenaming] = useState(false);

  async function deleteAndLeave() {
    await remove(conversation);
    if (location.hash.startsWith(href("c", id))) navigate();
  }

  return (
    <>
      <Menu trigger={<IconButton icon={Ellipsis} label={label} className={className} />}>
        <MenuItem icon={Pencil} onSelect={() => setRenaming(true)}>
          Rename
        </MenuItem>
        <MenuItem
          icon={pinned ? PinOff : Pin}
          onSelect={() => change(id, { pinned: !pinned }).catch(toastError)}
        >
          {pinned ? "Unpin" : "Pin"}
        </MenuItem>
        <MenuItem icon={Download} onSelect={() => exportMarkdown(conversation).catch(toastError)}>
          Export as markdown
        </MenuItem>
        <MenuSeparator />
        <MenuItem icon={Trash2} destructive onSelect={() => deleteAndLeave().catch(toastError)}>
          Delete
        </MenuItem>
      </Menu>
      {renaming && (
        <FormDialog
          title="Rename conversation"
          action="Rename"
          onSubmit={(field) => change(id, { title: field("title") })}
          onClose={() => setRenaming(false)}
        >
          <Field label="Title">
            <input
              name="title"
              defaultValue={title}
              required
              maxLength={200}
              onFocus={(event) => event.target.select()}
            />
          </Field>
        </FormDialog>
      )}
    </>
  );
}
