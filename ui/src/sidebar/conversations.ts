/** The list of saved conversations, fetched a page at a time. */
import { create } from "zustand";
import { api, dataOf, download, type Schemas } from "../api/client";
import { draftKey, restoreDraft, takeDraft } from "../chat/draft";
import { usePreferences } from "../lib/preferences";
import { toast } from "../lib/toast";

export type Summary = Schemas["ConversationSummary"];

interface List {
  /** Undefined until the first page is here. */
  items?: Summary[];
  cursor?: string | null;
  error?: unknown;
}

const PAGE = 100;
const LARGEST_PAGE = 500;

export const useConversations = create<List>(() => ({}));
const { getState: get, setState: set } = useConversations;

const inOrder = (a: Summary, b: Summary) =>
  Number(b.pinned) - Number(a.pinned) || b.updated_at - a.updated_at;

function merged(known: Summary[], fresh: Summary[]) {
  return [...new Map([...known, ...fresh].map((item) => [item.id, item])).values()].sort(inOrder);
}

async function fetchPage(query: { cursor?: string; limit: number }): Promise<void> {
  const { profile } = usePreferences.getState();
  const before = get().items;
  try {
    const page = await dataOf(api.GET("/api/conversations", { params: { query } }));
    if (profile !== usePreferences.getState().profile) return;
    // The reply may be older than what was added, renamed or deleted here meanwhile.
    if (!query.cursor && get().items !== before) return reload();
    const known = query.cursor ? (get().items ?? []) : [];
    set({ items: merged(known, page.conversations), cursor: page.next_cursor, error: undefined });
  } catch (error) {
    set({ error });
  }
}

export const reload = () =>
  fetchPage({ limit: Math.min(LARGEST_PAGE, Math.max(PAGE, get().items?.length ?? 0)) });

export const loadMore = (cursor: string) => fetchPage({ cursor, limit: PAGE });

export const noteSummary = (summary: Summary) => set({ items: merged(get().items ?? [], [summary]) });

const at = (id: string) => ({ path: { conversation_id: id } });

export async function change(id: string, body: { title?: string; pinned?: boolean }) {
  noteSummary(await dataOf(api.PATCH("/api/conversations/{conversation_id}", { params: at(id), body })));
}

export async function remove({ id, title }: Summary) {
  const { profile } = usePreferences.getState();
  const params = { ...at(id), query: { profile_id: profile } };
  const key = draftKey(id);
  await api.DELETE("/api/conversations/{conversation_id}", { params });
  set({ items: get().items?.filter((item) => item.id !== id) });
  const draft = takeDraft(key);

  async function restore() {
    const summary = await dataOf(api.POST("/api/conversations/{conversation_id}/restore", { params }));
    if (profile === usePreferences.getState().profile) noteSummary(summary);
    const { text, files } = await draft;
    restoreDraft(key, text, files);
  }
  toast(`Conversation deleted: ${title}`, { undo: restore });
}

export const exportMarkdown = ({ id, title }: Summary) =>
  download(
    api.GET("/api/conversations/{conversation_id}/markdown", { params: at(id), parseAs: "blob" }),
    `${title}.md`,
  );

usePreferences.subscribe((now, before) => {
  if (now.profile === before.profile) return;
  set({}, true);
  reload();
});
