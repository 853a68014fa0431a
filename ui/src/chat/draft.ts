/** What is being written in the composer. Each conversation's draft outlives a reload. */
import * as fileStore from "idb-keyval";
import { create } from "zustand";
import { api, dataOf, type Schemas, upload } from "../api/client";
import { count, messageOf } from "../lib/format";
import { usePreferences } from "../lib/preferences";
import { toast } from "../lib/toast";
import { asPart, type DraftFile } from "./attachedPdfs";
import { IMAGE_TYPES, readImage } from "./images";
import type { FilePart, UserPart } from "./tree";

interface Draft {
  /** Null in a temporary chat, whose draft is kept nowhere. */
  key: string | null;
  text: string;
  files: FilePart[];
  /** Files whose text is still being extracted. */
  reading: File[];
}

const PREFIX = "agent-smith:draft:";
const LONG_PASTE = { characters: 8000, lines: 150 };

export const useDraft = create<Draft>(() => ({ key: null, text: "", files: [], reading: [] }));

export const draftKey = (conversationId = "new") =>
  `${PREFIX}${usePreferences.getState().profile}:${conversationId}`;

const warnUnsaved = () => toast("This browser has no room to keep the draft. It is lost on a reload.");

/** Once true, nothing more is stored: a send that the revoked key failed would put its text back. */
let erased = false;

function keepText(key: string, text: string) {
  if (erased) return;
  try {
    if (text) localStorage.setItem(key, text);
    else localStorage.removeItem(key);
  } catch {
    warnUnsaved();
  }
}

export function setText(text: string) {
  useDraft.setState({ text });
  const { key } = useDraft.getState();
  if (key) keepText(key, text);
}

export function setFiles(files: FilePart[]) {
  useDraft.setState({ files });
  const { key } = useDraft.getState();
  // They go to IndexedDB, because one photo would fill localStorage.
  if (key && !erased) (files.length ? fileStore.set(key, files) : fileStore.del(key)).catch(warnUnsaved);
}

type Settings = Schemas["ConversationSettings-Output"];
const settingsKey = () => draftKey("new:settings");

/** The settings of the new chat, which the server keeps only once something is sent. */
export const draftSettings = (): Partial<Settings> => JSON.parse(localStorage.getItem(settingsKey()) ?? "{}");
export const setDraftSettings = (settings?: Settings) =>
  keepText(settingsKey(), settings ? JSON.stringify(settings) : "");

export async function openDraft(key: string | null) {
  useDraft.setState({ key, text: (key && localStorage.getItem(key)) ?? "", files: [], reading: [] });
  const files = key && (await fileStore.get<FilePart[]>(key));
  if (files && useDraft.getState().key === key) useDraft.setState({ files });
}

/** Takes a draft out of the browser's storage, and returns it. */
export async function takeDraft(key: string) {
  const text = localStorage.getItem(key) ?? "";
  localStorage.removeItem(key);
  const files = (await fileStore.get<FilePart[]>(key)) ?? [];
  await fileStore.del(key);
  return { text, files };
}

/** Of every profile. */
export async function eraseDrafts() {
  erased = true;
  const isDraft = (key: unknown) => String(key).startsWith(PREFIX);
  for (const key of Object.keys(localStorage).filter(isDraft)) localStorage.removeItem(key);
  await fileStore.delMany((await fileStore.keys()).filter(isDraft));
}

/** Keeps what is in the composer when a new chat becomes a saved conversation. */
export function moveDraft(key: string) {
  const { key: old, text, files } = useDraft.getState();
  if (old) takeDraft(old);
  useDraft.setState({ key });
  setText(text);
  setFiles(files);
}

/** Gives back a draft, or a message that could not be sent, ahead of whatever has been typed since. */
export function restoreDraft(key: string | null, text: string, files: FilePart[]) {
  const now = useDraft.getState();
  if (now.key === key) {
    setText(text + now.text);
    setFiles([...files, ...now.files]);
  } else if (key) {
    keepText(key, text + (localStorage.getItem(key) ?? ""));
    if (files.length && !erased)
      fileStore.update<FilePart[]>(key, (kept = []) => [...files, ...kept]).catch(warnUnsaved);
  }
}

export const partsOf = (text: string, files: FilePart[]): UserPart[] =>
  text.trim() ? [...files.map(asPart), { type: "text", text: text.trimEnd() }] : files.map(asPart);

const addFile = (file: FilePart) => setFiles([...useDraft.getState().files, file]);

/** A long paste becomes an attachment, which keeps the composer quick. False if it is not long. */
export function attachLongPaste(text: string) {
  const lines = text.trimEnd().split("\n").length;
  if (text.length < LONG_PASTE.characters && lines < LONG_PASTE.lines) return false;
  addFile({ type: "attachment", name: `Pasted text (${count(lines, "line")})`, text, page_starts: [] });
  return true;
}

async function readDocument(file: File): Promise<DraftFile> {
  const { name, warnings, ...read } = await dataOf(api.POST("/api/attachments/upload", upload(file)));
  for (const warning of warnings) toast(`${name}: ${warning}`, { failed: true });
  return { type: "attachment", name, ...read, original: /\.pdf$/i.test(name) ? file : undefined };
}

export async function attach(file: File) {
  useDraft.setState(({ reading }) => ({ reading: [...reading, file] }));
  try {
    const part = await (IMAGE_TYPES.includes(file.type) ? readImage(file) : readDocument(file));
    // Another conversation may be open by now, and the file was not meant for it.
    if (useDraft.getState().reading.includes(file)) addFile(part);
  } catch (error) {
    const reason = messageOf(error);
    toast(reason.includes(file.name) ? reason : `${file.name}: ${reason}`, { failed: true });
  }
  stopReading(file);
}

export function stopReading(file: File) {
  useDraft.setState(({ reading }) => ({ reading: reading.filter((other) => other !== file) }));
}
