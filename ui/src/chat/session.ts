/** The open conversation, and everything that can be done in it. */

import { create } from "zustand";
import { api, dataOf, type Schemas } from "../api/client";
import { usePreferences } from "../lib/preferences";
import { href } from "../lib/route";
import { toast, toastError } from "../lib/toast";
import { isLanguageModel } from "../models/abilities";
import { noteSummary, type Summary } from "../sidebar/conversations";
import { keepOriginals } from "./attachedPdfs";
import { draftKey, draftSettings, moveDraft, openDraft, setDraftSettings } from "./draft";
import { follow, type Live } from "./live";
import { type Message, newestLeafUnder, pathTo, type UserPart } from "./tree";

export type Settings = Schemas["ConversationSettings-Output"];

export interface Place {
  /** None for a chat in which nothing has been sent yet. */
  id?: string;
  temporary: boolean;
}

interface Session extends Place {
  summary?: Summary;
  settings: Settings;
  messages: Message[];
  /** The end of the branch on show. */
  leafId: number | null;
  /** The end of the conversation's current branch, while another is only being looked at. */
  currentLeafId?: number | null;
  live: Live | null;
  loading: boolean;
  sending: boolean;
  /** Stop was pressed while sending, before there was an answer to stop. */
  stopWanted?: boolean;
  error?: unknown;
  /** Aborted on leaving, so that a late reply never lands in another conversation. */
  visit: AbortController;
}

function newSettings(): Settings {
  return { system_prompt: "", ...draftSettings(), model: usePreferences.getState().model };
}

const blank = (place: Place): Session => ({
  ...place,
  settings: newSettings(),
  messages: [],
  leafId: null,
  live: null,
  loading: !!place.id,
  sending: false,
  visit: new AbortController(),
});

export const useSession = create(() => blank({ temporary: false }));
const { getState: get, setState: set } = useSession;

export const useBusy = () => useSession((session) => session.sending || session.live !== null);

const inConversation = () => ({ path: { conversation_id: get().id ?? "" } });
export const atMessage = (id: number) => ({ path: { ...inConversation().path, message_id: id } });

export function leave() {
  const { id, temporary, visit } = get();
  visit.abort();
  if (id && temporary) {
    api
      .DELETE("/api/conversations/{conversation_id}", { params: inConversation(), keepalive: true })
      .catch(toastError);
  }
  set(blank({ temporary: false }), true);
}

export function enter(place: Place) {
  leave();
  set(blank(place), true);
  openDraft(place.temporary ? null : draftKey(place.id));
  if (place.id) load();
}

/** Picks up what another tab or the terminal has added. */
export function refresh() {
  const { id, sending, live } = get();
  if (id && !sending && !live) load();
}

async function load() {
  const { visit, messages } = get();
  try {
    const saved = await dataOf(api.GET("/api/conversations/{conversation_id}", { params: inConversation() }));
    // By time and not by count, because ids are used again after a backup is restored.
    const nothingNew =
      !get().loading &&
      saved.messages.length === messages.length &&
      saved.messages.at(-1)?.created_at === messages.at(-1)?.created_at;
    if (visit.signal.aborted || get().messages !== messages || nothingNew) return;
    set({
      summary: saved,
      // Another tab must not switch the web or a remote model on behind this one's back.
      settings: get().loading ? saved.settings : get().settings,
      messages: saved.messages,
      leafId: saved.leaf_id,
      currentLeafId: undefined,
      loading: false,
      error: undefined,
    });
    const running = saved.messages.find((message) => message.status === "streaming");
    if (running) watch(running);
  } catch (error) {
    if (!visit.signal.aborted && !messages.length) set({ error });
  }
}

async function watch(answer: Message) {
  const { id = "", visit } = get();
  set({ live: { message: answer, approvals: [] } });
  const saved = await follow(id, answer, visit.signal, (live) => set({ live })).catch((error) => {
    toastError(error);
    return { ...(get().live?.message ?? answer), status: "interrupted" as const };
  });
  if (!saved || visit.signal.aborted) return;
  const { messages, settings } = get();
  const model = saved.answer?.model;
  set({
    live: null,
    messages: messages.with(saved.id - 1, saved),
    // As on the server, a conversation stays with the model that first answered in it.
    settings:
      settings.model || !model || !isLanguageModel(model.id) ? settings : { ...settings, model: model.id },
  });
}

/** False if the question was not accepted. */
async function ask(request: () => Promise<Schemas["Exchange"]>) {
  const { visit, temporary, sending, live } = get();
  if (live) toast("An answer is still being written. Wait for it, or stop it.");
  if (sending || live) return false;
  set({ sending: true, stopWanted: false });
  try {
    const { conversation, question, answer } = await request();
    if (!temporary) noteSummary(conversation);
    if (visit.signal.aborted) return true;
    const known = get().messages;
    if (!known.length && !temporary) {
      moveDraft(draftKey(conversation.id));
      setDraftSettings();
      location.replace(href("c", conversation.id));
    }
    const messages = [...known, ...(question.id > known.length ? [question] : []), answer];
    if (messages.length === answer.id && messages[question.id - 1]?.created_at === question.created_at) {
      set({ summary: conversation, messages, leafId: answer.id, currentLeafId: undefined });
      watch(answer);
    } else {
      await load(); // someone else has written here meanwhile
    }
    if (get().stopWanted) stop();
    return true;
  } catch (error) {
    toastError(error);
    if (!visit.signal.aborted && get().messages.length) load(); // the question may have had a stale parent
    return false;
  } finally {
    if (!visit.signal.aborted) set({ sending: false });
  }
}

let lastSave: Promise<unknown> = Promise.resolve();

/** One save at a time, so that an older one never overtakes a newer. */
function save(body: { settings: Settings } | { leaf_id: number }) {
  const request = { params: inConversation(), body };
  const patch = () => api.PATCH("/api/conversations/{conversation_id}", request);
  lastSave = lastSave.then(patch, patch);
  return lastSave;
}

/** Saves the settings first: a question is asked as this tab shows it, whatever another tab has chosen. */
export const send = (parts: UserPart[], parentId = get().leafId) =>
  ask(async () => {
    const { id: existing, settings, temporary, visit } = get();
    if (existing) await save({ settings });
    const id =
      existing ?? (await dataOf(api.POST("/api/conversations", { body: { settings, temporary } }))).id;
    if (!visit.signal.aborted) set({ id });
    const params = { path: { conversation_id: id } };
    const body = { parent_id: parentId, parts };
    const sent = await dataOf(api.POST("/api/conversations/{conversation_id}/messages", { params, body }));
    keepOriginals(id, sent.question.id, parts);
    return sent;
  });

export const regenerate = (answerId: number, retry?: Partial<Schemas["Retry"]>) =>
  ask(async () => {
    const params = atMessage(answerId);
    const body = { more_evidence: false, past_conversations: false, ...retry };
    await save({ settings: get().settings });
    return dataOf(
      api.POST("/api/conversations/{conversation_id}/messages/{message_id}/regenerate", { params, body }),
    );
  });

export function stop() {
  const { live, sending } = get();
  if (!live) return set({ stopWanted: sending });
  const params = atMessage(live.message.id);
  api.POST("/api/conversations/{conversation_id}/messages/{message_id}/stop", { params }).catch(toastError);
}

export function decide(messageId: number, body: Schemas["Decision"]) {
  const params = atMessage(messageId);
  api
    .POST("/api/conversations/{conversation_id}/messages/{message_id}/approval", { params, body })
    .catch(toastError);
}

export function changeSettings(change: Partial<Settings>) {
  const { id, temporary } = get();
  const settings = { ...get().settings, ...change };
  set({ settings });
  if (id) save({ settings }).catch(toastError);
  else if (!temporary) setDraftSettings(settings);
}

/** The end of a branch through this message: the given one, if that passes through it. */
function leafThrough(messageId: number, leafId: number | null) {
  const { messages } = get();
  const onBranch = !messages[messageId - 1] || pathTo(messages, leafId).some(({ id }) => id === messageId);
  return onBranch ? leafId : newestLeafUnder(messages, messageId);
}

/** Makes a branch through this message the current one. */
export function showBranch(messageId: number) {
  const leafId = leafThrough(messageId, get().leafId);
  if (!leafId || leafId === get().leafId) return;
  set({ leafId, currentLeafId: undefined });
  save({ leaf_id: leafId }).catch(toastError);
}

/** Shows a branch through this message and changes nothing. With none, shows the current branch again. */
export function lookAt(messageId?: number) {
  const current = get().currentLeafId ?? get().leafId;
  const leafId = messageId ? leafThrough(messageId, current) : current;
  set({ leafId, currentLeafId: leafId === current ? undefined : current });
}

/** Has a local model read the conversation and the draft now, so that its answer starts at once. */
export function readAhead(draft: Schemas["DraftRequest"]) {
  const body = { ...draft, conversation_id: get().id };
  api.POST("/api/prepare", { body }).catch(() => {}); // sending the question reports the same fault
}
