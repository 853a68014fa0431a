import { Pencil } from "lucide-react";
import { memo, useState } from "react";
import { CopyButton } from "../components/CopyButton";
import { GrowingTextarea } from "../components/GrowingTextarea";
import { IconButton } from "../components/IconButton";
import { isSendKey } from "../lib/keyboard";
import { focusComposer } from "./Composer";
import { partsOf } from "./draft";
import { FileChip } from "./FileChip";
import { Branches, type MessageProps, RememberButton } from "./MessageActions";
import { send } from "./session";
import { type FilePart, type Message, textOf } from "./tree";

const filesOf = (message: Message) =>
  message.parts.filter((part) => part.type === "image" || part.type === "attachment");

export const Question = memo(({ message, branches }: MessageProps) => {
  const [editedId, setEditedId] = useState<number>();
  const text = textOf(message.parts);
  const stopEditing = () => {
    setEditedId(undefined);
    focusComposer();
  };
  return (
    <article
      id={`message-${message.id}`}
      aria-label="You"
      className="message group flex flex-col items-end gap-1.5 pt-4"
    >
      {editedId === message.id ? (
        <Editor message={message} onDone={stopEditing} />
      ) : (
        <>
          {filesOf(message).map((file, index) => (
            <FileChip key={index} file={file} />
          ))}
          {text && (
            <p
              dir="auto"
              className="max-w-[85%] rounded-3xl bg-soft px-4 py-2.5 text-[15px] leading-6 wrap-anywhere whitespace-pre-wrap"
            >
              {text}
            </p>
          )}
          <div className="-mt-1 flex">
            <div className="on-hover flex">
              <CopyButton label="Copy" text={text} />
              <IconButton icon={Pencil} label="Edit" onClick={() => setEditedId(message.id)} />
              <RememberButton text={text} />
            </div>
            <Branches message={message} branches={branches} />
          </div>
        </>
      )}
    </article>
  );
});

function focusAtEnd(field: HTMLTextAreaElement | null) {
  field?.focus();
  field?.setSelectionRange(field.value.length, field.value.length);
}

function Editor({ message, onDone }: { message: Message; onDone: () => void }) {
  const [text, setText] = useState(textOf(message.parts));
  const [files, setFiles] = useState<FilePart[]>(filesOf(message));
  const parts = partsOf(text, files);
  const submit = async () => parts.length && (await send(parts, message.parent_id)) && onDone();
  return (
    <div className="mb-4 w-full space-y-3 rounded-3xl bg-soft p-4">
      {files.map((file, index) => (
        <FileChip key={index} file={file} onRemove={() => setFiles(files.toSpliced(index, 1))} />
      ))}
      <GrowingTextarea
        ref={focusAtEnd}
        aria-label="Edit your message"
        value={text}
        onChange={(event) => setText(event.target.value)}
        onKeyDown={(event) => {
          if (event.key !== "Escape" && !isSendKey(event)) return;
          event.preventDefault();
          if (event.key === "Escape") onDone();
          else submit();
        }}
      />
      <div className="flex justify-end gap-2">
        <button type="button" className="button bg-page" onClick={onDone}>
          Cancel
        </button>
        <button type="button" className="button primary" disabled={!parts.length} onClick={submit}>
          Send
        </button>
      </div>
    </div>
  );
}
