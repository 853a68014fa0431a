import { Plus } from "lucide-react";
import { useState } from "react";
import { api, dataOf } from "../api/client";
import { useIsOperator, useStatus } from "../api/queries";
import { Banner, Failure } from "../components/Banner";
import { Field, FormDialog } from "../components/Form";
import { DropArea } from "../components/files";
import { Empty, Screen } from "../components/Screen";
import { Switch } from "../components/Switch";
import { href, navigate } from "../lib/route";
import { toastError } from "../lib/toast";
import { at, type Collection, changed, contentsOf, mayChange, useLiveKnowledge } from "./collections";
import { EmbedderTrouble, Indexing, Unreachable } from "./Indexing";
import { PassageSearch } from "./PassageSearch";
import { uploadFiles, useUploads } from "./uploads";

export function KnowledgeScreen() {
  const { data, error } = useLiveKnowledge();
  const switchedOff = useStatus()?.documents_allowed === false;
  // The files, if any, that the collection being named starts with.
  const [creating, setCreating] = useState<File[]>();
  const added = data?.collections.filter(({ shipped }) => !shipped) ?? [];
  const own = added.filter(({ shared }) => !shared);
  const common = added.filter(({ shared }) => shared);
  const shipped = data?.collections.filter(({ shipped }) => shipped) ?? [];

  async function create(name: string) {
    const collection = await changed(dataOf(api.POST("/api/collections", { body: { name } })));
    uploadFiles(collection, creating ?? []);
    navigate("knowledge", name);
  }

  return (
    <DropArea hint="Drop files to start a collection" className="h-full" onFiles={setCreating}>
      <Screen
        title="Knowledge"
        description="Documents that answers draw on and cite."
        actions={
          <button type="button" className="button primary" onClick={() => setCreating([])}>
            <Plus /> New collection
          </button>
        }
      >
        <Failure error={error} />
        {switchedOff && (
          <Banner tone="warn">Documents are turned off on this server, so no answer uses them.</Banner>
        )}
        <EmbedderTrouble embedder={data?.embedder} />
        {added.map((collection) => (
          <Unreachable key={collection.id} {...collection} />
        ))}
        <PassageSearch>
          {data && !added.length && <Empty>You have no collections yet. Make one, or drop files here.</Empty>}
          <Collections title="Your collections" collections={own} />
          <Collections title="Shared with everyone" collections={common} />
          <Collections title="Included with agent-smith" collections={shipped} />
        </PassageSearch>
        {creating && (
          <FormDialog
            title="New collection"
            action="Create"
            onSubmit={(field) => create(field("name"))}
            onClose={() => setCreating(undefined)}
          >
            <Field label="Name">
              <input name="name" required placeholder="notes" autoCapitalize="none" />
            </Field>
          </FormDialog>
        )}
      </Screen>
    </DropArea>
  );
}

function Collections({ title, collections }: { title: string; collections: Collection[] }) {
  const operator = useIsOperator();
  if (!collections.length) return null;
  const turn = (name: string, enabled: boolean) =>
    changed(api.PATCH("/api/collections/{name}", { params: at(name), body: { enabled } })).catch(toastError);
  return (
    <section className="space-y-2">
      <h2 className="caption">{title}</h2>
      <ul className="card divide-y overflow-hidden">
        {collections.map((collection) => (
          <li key={collection.name} className="relative space-y-2 px-4 py-3 hover:bg-panel">
            <div className="flex items-center gap-3">
              <div className="min-w-0 flex-1">
                <a
                  href={href("knowledge", collection.name)}
                  className="font-medium wrap-anywhere after:absolute after:inset-0"
                >
                  {collection.name}
                </a>
                <p className="mt-0.5 text-[13px] text-muted">{contentsOf(collection)}</p>
              </div>
              {collection.failed > 0 && (
                <span className="badge bg-danger-soft text-danger">{collection.failed} failed</span>
              )}
              <UploadBadge id={collection.id} />
              {collection.paused && <span className="badge">Paused</span>}
              {mayChange(collection, operator) ? (
                <Switch
                  label={`Use ${collection.name} in answers`}
                  checked={collection.enabled}
                  onChange={(enabled) => turn(collection.name, enabled)}
                />
              ) : (
                !collection.enabled && <span className="badge">Off</span>
              )}
            </div>
            {collection.progress && !collection.shipped && <Indexing {...collection.progress} />}
          </li>
        ))}
      </ul>
    </section>
  );
}

function UploadBadge({ id }: { id: string }) {
  const { queue, unsent, refusals } = useUploads(id);
  if (queue.length) return <span className="badge">Uploading</span>;
  if (!unsent.length && !refusals.length) return null;
  return <span className="badge bg-warn-soft text-warn">Upload incomplete</span>;
}
