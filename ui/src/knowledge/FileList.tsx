import { Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import useSWR from "swr";
import { api, dataOf, type Schemas } from "../api/client";
import { useIsOperator } from "../api/queries";
import { Failure } from "../components/Banner";
import { FormDialog } from "../components/Form";
import { IconButton } from "../components/IconButton";
import { count } from "../lib/format";
import { useDebounced } from "../lib/hooks";
import { at, type Collection, changed, mayChange } from "./collections";
import { DocumentDialog } from "./DocumentDialog";
import { SecretChoice } from "./SecretChoice";

const PAGE = 100;

const STATUSES = {
  waiting: { label: "Waiting", colours: "" },
  ready: { label: "Ready", colours: "" },
  partial: { label: "Partly read", colours: "bg-warn-soft text-warn" },
  failed: { label: "Failed", colours: "bg-danger-soft text-danger" },
};

/** `children` is shown while the collection has no file. */
export function FileList({ collection, children }: { collection: Collection; children: ReactNode }) {
  const { id, name, files, revision } = collection;
  const changeable = mayChange(collection, useIsOperator());
  const [filter, setFilter] = useState("");
  const [offset, setOffset] = useState(0);
  const query = { q: useDebounced(filter.trim(), 200), offset, limit: PAGE };
  const { data, error } = useSWR(
    ["files", id, revision, query],
    () => dataOf(api.GET("/api/collections/{name}/files", { params: { ...at(name), query } })),
    { keepPreviousData: true, dedupingInterval: 0, refreshInterval: 5000 },
  );
  if (!data) return <Failure error={error} />;
  if (!data.total && !filter && !query.q) return children;

  return (
    <section className="space-y-2">
      <div className="flex items-end justify-between gap-4">
        <h2 className="caption">Files</h2>
        {(filter || files > 12) && (
          <input
            type="search"
            className="input min-h-8 w-48 py-0"
            aria-label="Filter by name"
            placeholder="Filter by name"
            value={filter}
            onChange={(event) => {
              setFilter(event.target.value);
              setOffset(0);
            }}
          />
        )}
      </div>
      <ul aria-label="Files" className="card divide-y empty:hidden">
        {data.files.map((file) => (
          <FileRow
            key={file.id}
            name={name}
            file={changeable ? file : { ...file, removable: false, secret: null }}
          />
        ))}
      </ul>
      {!data.total && <p className="py-4 text-center text-muted">No file has that in its name.</p>}
      {(offset > 0 || data.total > PAGE) && (
        <div className="flex items-center justify-between text-muted">
          <button
            type="button"
            className="button"
            disabled={!offset}
            onClick={() => setOffset(offset - PAGE)}
          >
            Previous
          </button>
          {offset + 1} to {offset + data.files.length} of {count(data.total, "file")}
          <button
            type="button"
            className="button"
            disabled={offset + PAGE >= data.total}
            onClick={() => setOffset(offset + PAGE)}
          >
            Next
          </button>
        </div>
      )}
    </section>
  );
}

function FileRow({ name, file }: { name: string; file: Schemas["FileStatus"] }) {
  const { id, source, status, chunks, error, warnings, removable, secret } = file;
  const [dialog, setDialog] = useState<"preview" | "remove">();
  const close = () => setDialog(undefined);
  const remove = () =>
    changed(
      api.DELETE("/api/collections/{name}/files/{file_id}", { params: { path: { name, file_id: id } } }),
    );
  return (
    <li className="px-4 py-1.5 wrap-anywhere">
      <div className="flex min-h-8 items-center gap-3">
        <div className="flex-1">
          {chunks > 0 ? (
            <button
              type="button"
              className="text-start hover:underline"
              title="Show the extracted text"
              onClick={() => setDialog("preview")}
            >
              {source}
            </button>
          ) : (
            source
          )}
        </div>
        {chunks > 0 && (
          <span className="shrink-0 text-xs text-muted max-sm:hidden">{count(chunks, "passage")}</span>
        )}
        {secret && <SecretChoice collection={name} source={source} included={secret === "included"} />}
        {removable && (
          <IconButton
            icon={Trash2}
            label={`Remove ${source}`}
            className="-mx-2"
            onClick={() => setDialog("remove")}
          />
        )}
        <span className={`badge ${STATUSES[status].colours}`}>{STATUSES[status].label}</span>
      </div>
      {[error, ...warnings].filter(Boolean).map((problem) => (
        <p key={problem} className="pb-1 text-[13px] text-muted">
          {problem}
        </p>
      ))}
      {dialog === "preview" && <DocumentDialog collection={name} source={source} onClose={close} />}
      {dialog === "remove" && (
        <FormDialog
          title={`Remove ${source}?`}
          action="Remove"
          destructive
          onSubmit={remove}
          onClose={close}
        />
      )}
    </li>
  );
}
