import { ArrowUp, LoaderCircle, Paperclip, Square } from "lucide-react";
import { type ClipboardEvent, type KeyboardEvent, useEffect, useState } from "react";
import { Banner } from "../components/Banner";
import { FileButton } from "../components/files";
import { GrowingTextarea } from "../components/GrowingTextarea";
import { useListbox } from "../components/useListbox";
import { isSendKey, isTouch } from "../lib/keyboard";
import { isLanguageModel } from "../models/abilities";
import { CollectionPicker, ThinkingSwitch, WebSwitch } from "./ComposerOptions";
import { useChosenModel } from "./chosen";
import { useCommands } from "./commands";
import {
  attach,
  attachLongPaste,
  partsOf,
  restoreDraft,
  setFiles,
  setText,
  stopReading,
  useDraft,
} from "./draft";
import { FileChip, Removable } from "./FileChip";
import { changeSettings, readAhead, send, stop, useBusy, useSession } from "./session";

const PAUSE_MILLISECONDS = 400;

export function focusComposer() {
  if (!isTouch()) document.getElementById("composer")?.focus(); // there it would raise the keyboard
}

/** Has the model read a conversation when it opens, and the draft whenever typing pauses. */
function useReadAhead() {
  const { text, files } = useDraft();
  const settings = useSession((session) => session.settings);
  const leafId = useSession((session) => session.leafId);
  const loading = useSession((session) => session.loading);
  const idle = !useBusy() && !loading && !text.startsWith("/");
  useEffect(() => {
    if (!idle) return;
    const draft = { parent_id: leafId, settings, parts: partsOf(text, files) };
    const timer = setTimeout(() => readAhead(draft), PAUSE_MILLISECONDS);
    return () => clearTimeout(timer);
  }, [idle, text, files, settings, leafId]);
}

function paste(event: ClipboardEvent) {
  const text = event.clipboardData.getData("text/plain");
  const files = [...event.clipboardData.files];
  // Office programs put a picture of the copied text beside it.
  const textOnly = !files.length || (text !== "" && event.clipboardData.types.includes("text/html"));
  if (textOnly && !attachLongPaste(text)) return;
  event.preventDefault();
  if (!textOnly) files.forEach(attach);
}

export function Composer() {
  const { text, files, reading } = useDraft();
  const { id: modelId, model } = useChosenModel();
  const busy = useBusy();
  const loading = useSession((session) => session.loading);
  const [dismissed, setDismissed] = useState<string>();
  const matching = useCommands(text);
  const commands = dismissed === text ? [] : matching;
  const listbox = useListbox(commands, ({ name, run }) => {
    setText(run ? "" : `${name} `);
    run?.();
  });
  const parts = partsOf(text, files);
  const blind = model?.vision === false && files.some((file) => file.type === "image");
  const ready = parts.length > 0 && !reading.length && !blind && !busy && !loading;
  useReadAhead();

  async function submit() {
    if (!ready) return;
    // The question goes to the model on show, even if the server's default has changed since.
    if (modelId && isLanguageModel(modelId) && !useSession.getState().settings.model)
      changeSettings({ model: modelId });
    const { key } = useDraft.getState();
    setText("");
    setFiles([]);
    focusComposer();
    if (!(await send(parts))) restoreDraft(key, text, files);
  }

  function onKeyDown(event: KeyboardEvent) {
    listbox.onKeyDown(event);
    if (event.defaultPrevented) return;
    if (event.key === "Escape" && !event.shiftKey) {
      if (commands.length) setDismissed(text);
      else stop();
    } else if (isSendKey(event)) {
      event.preventDefault();
      if (!event.repeat) submit(); // a key held down on a button comes here with the focus
    }
  }

  return (
    <div className="relative rounded-3xl border bg-raised shadow-xs has-[textarea:focus]:border-edge/70">
      <div
        className="floating absolute inset-x-0 bottom-full mb-2 max-h-[45dvh] overflow-y-auto p-1.5"
        {...listbox.list("Commands")}
      >
        {commands.map(({ name, purpose }, index) => (
          <div key={name} className="menu-item min-h-8 py-1" {...listbox.option(index)}>
            <span className="w-22 shrink-0 font-medium">{name}</span>
            <span className="truncate text-muted">{purpose}</span>
          </div>
        ))}
      </div>
      <div className="flex flex-wrap gap-2 px-3 pt-3 empty:hidden">
        {files.map((file, index) => (
          <FileChip key={index} file={file} onRemove={() => setFiles(files.toSpliced(index, 1))} />
        ))}
        {reading.map((file, index) => (
          <Removable key={index} name={file.name} onRemove={() => stopReading(file)}>
            <LoaderCircle className="ms-3 me-2 motion-safe:animate-spin" />
            <span className="truncate leading-11 text-muted">Reading {file.name}…</span>
          </Removable>
        ))}
        {blind && (
          <Banner tone="warn">
            {model.name} cannot see images. Choose a model that can, or remove the image.
          </Banner>
        )}
      </div>
      <GrowingTextarea
        id="composer"
        aria-label="Message"
        placeholder="Ask anything, or type / for commands"
        className="px-4.5 pt-4 pb-2"
        value={text}
        onChange={(event) => setText(event.target.value)}
        onKeyDown={onKeyDown}
        onPaste={paste}
        {...listbox.field}
      />
      <div className="flex items-center gap-1 p-2.5 pt-1">
        <FileButton
          multiple
          aria-label="Attach files"
          title="Attach files"
          className="icon-button rounded-full"
          onFiles={(picked) => picked.forEach(attach)}
        >
          <Paperclip />
        </FileButton>
        <WebSwitch />
        <ThinkingSwitch />
        <CollectionPicker />
        <button
          type="button"
          aria-label={busy ? "Stop" : "Send"}
          title={busy ? "Stop (Esc)" : "Send (Enter)"}
          disabled={!busy && !ready}
          className="button primary ms-auto size-9 rounded-full p-0 disabled:opacity-25"
          // The second half of a double click on Send must not stop the answer.
          onClick={(event) => (busy ? event.detail < 2 && stop() : submit())}
        >
          {busy ? <Square className="size-3 fill-current" /> : <ArrowUp className="size-4.5 stroke-[2.25]" />}
        </button>
      </div>
    </div>
  );
}
