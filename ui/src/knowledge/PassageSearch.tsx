import { Search } from "lucide-react";
import { type ReactNode, useState } from "react";
import useSWR from "swr";
import { api, dataOf } from "../api/client";
import { ConfidenceBadge } from "../chat/Grounding";
import { Failure } from "../components/Banner";
import { useDebounced } from "../lib/hooks";
import { useRevision } from "./collections";
import { DocumentDialog, type DocumentPlace } from "./DocumentDialog";

/** A search box, whose results take the place of `children` while it holds a query. */
export function PassageSearch({ collection, children }: { collection?: string; children: ReactNode }) {
  const [text, setText] = useState("");
  const [opened, setOpened] = useState<DocumentPlace>();
  const query = useDebounced(text.trim(), 200);
  const revision = useRevision(collection);
  const { data, error } = useSWR(
    query ? ["passages", collection, query, revision] : null,
    () => dataOf(api.POST("/v1/rag/search", { body: { query, collection, k: 10 } })),
    { keepPreviousData: true, dedupingInterval: 0 },
  );
  const label = collection ? "Search this collection" : "Search all collections";

  return (
    <>
      <div className="relative">
        <Search className="absolute start-3 top-3 text-muted" />
        <input
          type="search"
          className="input h-10 ps-9"
          aria-label={label}
          placeholder={label}
          value={text}
          onChange={(event) => setText(event.target.value)}
        />
      </div>
      {!query && children}
      <Failure error={error} />
      {query && data?.results.length === 0 && (
        <p className="py-6 text-center text-muted">No passage matches.</p>
      )}
      {query && !error && !!data?.results.length && (
        <section aria-label="Passages" className="space-y-3">
          <ConfidenceBadge band={data.confidence} />
          <ul className="card divide-y">
            {data.results.map(({ collection, chunk }) => (
              <li key={`${collection} ${chunk.id}`}>
                <button
                  type="button"
                  className="w-full space-y-1 px-4 py-3 text-start wrap-anywhere hover:bg-panel"
                  onClick={() => setOpened({ collection, source: chunk.source, passage: chunk })}
                >
                  <span className="block font-medium">{chunk.heading || chunk.source}</span>
                  <span className="line-clamp-3">{chunk.text}</span>
                  <span className="block text-xs text-muted">
                    {collection} · {chunk.source}
                    {chunk.page && ` · page ${chunk.page}`}
                  </span>
                </button>
              </li>
            ))}
          </ul>
        </section>
      )}
      {opened && <DocumentDialog {...opened} onClose={() => setOpened(undefined)} />}
    </>
  );
}
