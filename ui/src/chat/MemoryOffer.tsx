import { BookmarkCheck, BookmarkPlus } from "lucide-react";
import { useState } from "react";
import type { Schemas } from "../api/client";
import { toastError } from "../lib/toast";
import { ReplaceDialog } from "../memory/dialogs";
import { remember, useMemories } from "../memory/memories";
import { openPanel } from "./panel";

const words = (text: string) => text.trim().split(/\s+/).join(" ");

/** What the user asked to be remembered in plain words. Nothing is saved until they agree. */
export function MemoryOffer({ fact }: { fact: string }) {
  const { data } = useMemories();
  const [saving, setSaving] = useState(false);
  const [resembling, setResembling] = useState<Schemas["SavedMemory"]>();
  const saved = data?.data.some(({ text }) => words(text) === words(fact));

  function save() {
    setSaving(true);
    remember(fact)
      .then((result) => result.similar.length && setResembling(result), toastError)
      .finally(() => setSaving(false));
  }

  return (
    <section aria-label="Memory to save" className="card flex flex-wrap items-center gap-2 p-3 text-[13px]">
      {saved ? <BookmarkCheck className="text-accent" /> : <BookmarkPlus className="text-muted" />}
      <p dir="auto" className="min-w-48 flex-1 wrap-anywhere whitespace-pre-line">
        {fact}
      </p>
      {saved ? (
        <p role="status" className="text-muted">
          Saved to memory
        </p>
      ) : (
        <>
          <button type="button" className="button primary" disabled={saving} onClick={save}>
            Remember this
          </button>
          <button
            type="button"
            className="button"
            onClick={() => openPanel({ show: "remember", text: fact })}
          >
            Reword
          </button>
        </>
      )}
      {resembling && <ReplaceDialog {...resembling} onClose={() => setResembling(undefined)} />}
    </section>
  );
}
