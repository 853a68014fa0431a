import {
  ChevronLeft,
  Ellipsis,
  Folder,
  FolderPlus,
  Link,
  Lock,
  RefreshCw,
  Trash2,
  Upload,
  Users,
  X,
} from "lucide-react";
import { useState } from "react";
import { api, type Schemas } from "../api/client";
import { useIsOperator } from "../api/queries";
import { Failure } from "../components/Banner";
import { Field, FormDialog } from "../components/Form";
import { DropArea, FileButton } from "../components/files";
import { IconButton } from "../components/IconButton";
import { Menu, MenuItem } from "../components/Menu";
import { Empty, Screen } from "../components/Screen";
import { count } from "../lib/format";
import { href, navigate } from "../lib/route";
import { toastError } from "../lib/toast";
import { at, type Collection, changed, contentsOf, mayChange, useLiveKnowledge } from "./collections";
import { FileList } from "./FileList";
import { EmbedderTrouble, Indexing, Unreachable } from "./Indexing";
import { PassageSearch } from "./PassageSearch";
import { SkippedFiles } from "./SkippedFiles";
import { UploadStatus } from "./UploadStatus";
import { uploadFiles, useUploads } from "./uploads";

const control = (name: string, action: "cancel" | "resume") =>
  changed(api.POST(`/api/collections/{name}/${action}`, { params: at(name) })).catch(toastError);

export function CollectionScreen({ name }: { name: string }) {
  const { data, error } = useLiveKnowledge();
  const collection = data?.collections.find((one) => one.name === name);
  const operator = useIsOperator();
  const own = collection?.shipped === false && mayChange(collection, operator);
  const uploading = useUploads(collection?.id).queue.length > 0;
  const readers = collection?.shared ? " · Shared with everyone" : " · Only for your profile";

  const screen = (
    <Screen
      title={name}
      description={collection ? contentsOf(collection) + readers : data && "There is no such collection."}
      above={
        <a
          href={href("knowledge")}
          className="flex h-9 items-center gap-1 rounded-lg ps-1.5 pe-3 text-muted hover:bg-soft"
        >
          <ChevronLeft /> All collections
        </a>
      }
      actions={own && <Actions collection={collection} />}
    >
      <Failure error={error} />
      <EmbedderTrouble embedder={data?.embedder} />
      {collection && (
        <>
          <Unreachable {...collection} />
          <UploadStatus collection={collection} />
          <Work {...collection} mayPause={mayChange(collection, operator) && !uploading} />
        </>
      )}
      {!!collection?.folders.length && own && (
        <ul aria-label="Synced folders" className="card divide-y">
          {collection.folders.map((folder) => (
            <FolderRow key={folder.id} name={name} folder={folder} />
          ))}
        </ul>
      )}
      {collection && (
        <PassageSearch collection={name}>
          <FileList collection={collection}>
            <Empty>
              {own
                ? "Drop files here: PDF, Word, PowerPoint, Excel, mail, zip archives, web pages, text or code."
                : "It has no files."}
            </Empty>
          </FileList>
          {collection.skipped > 0 && <SkippedFiles collection={collection} />}
        </PassageSearch>
      )}
    </Screen>
  );
  if (!own) return screen;
  return (
    <DropArea
      hint={`Drop files to add them to ${name}`}
      className="h-full"
      onFiles={(files) => uploadFiles(collection, files)}
    >
      {screen}
    </DropArea>
  );
}

function Actions({ collection }: { collection: Collection }) {
  const { name, shared } = collection;
  const operator = useIsOperator();
  const sharing = shared ? " This collection is shared, so every profile can read it." : "";
  const [dialog, setDialog] = useState<"folder" | "address" | "share" | "delete">();
  const share = () =>
    changed(api.PATCH("/api/collections/{name}", { params: at(name), body: { shared: !shared } }));
  const close = () => setDialog(undefined);
  const addFolder = (path: string) =>
    changed(api.POST("/api/collections/{name}/folders", { params: at(name), body: { path } }));
  const addAddress = (url: string) =>
    changed(api.POST("/api/collections/{name}/addresses", { params: at(name), body: { url } }));

  async function remove() {
    await changed(api.DELETE("/api/collections/{name}", { params: at(name) }));
    navigate("knowledge");
  }

  return (
    <>
      {operator && (
        <button type="button" className="button" onClick={() => setDialog("folder")}>
          <FolderPlus /> Add a folder
        </button>
      )}
      <FileButton multiple className="button primary" onFiles={(files) => uploadFiles(collection, files)}>
        <Upload /> Upload files
      </FileButton>
      <Menu trigger={<IconButton icon={Ellipsis} label="Collection options" />}>
        <MenuItem icon={Link} onSelect={() => setDialog("address")}>
          Add a web address
        </MenuItem>
        <MenuItem icon={RefreshCw} onSelect={() => control(name, "resume")}>
          Sync now
        </MenuItem>
        {operator && (
          <MenuItem icon={shared ? Lock : Users} onSelect={() => setDialog("share")}>
            {shared ? "Stop sharing" : "Share with everyone"}
          </MenuItem>
        )}
        <MenuItem icon={Trash2} destructive onSelect={() => setDialog("delete")}>
          Delete collection
        </MenuItem>
      </Menu>
      {dialog === "folder" && (
        <FormDialog
          title="Add a folder"
          description={`It stays in sync. Hidden files, secrets and whatever .gitignore names are left out.${sharing}`}
          action="Add"
          onSubmit={(field) => addFolder(field("path"))}
          onClose={close}
        >
          <Field label="Path" hint="On the machine that runs agent-smith.">
            <input
              name="path"
              required
              placeholder="~/Documents/notes"
              autoCapitalize="none"
              spellCheck={false}
            />
          </Field>
        </FormDialog>
      )}
      {dialog === "address" && (
        <FormDialog
          title="Add a web address"
          description={`The page or PDF is fetched once, and kept. Add it again for a newer copy.${sharing}`}
          action="Add"
          onSubmit={(field) => addAddress(field("url"))}
          onClose={close}
        >
          <Field label="Address">
            <input
              name="url"
              type="url"
              required
              placeholder="https://"
              autoCapitalize="none"
              spellCheck={false}
            />
          </Field>
        </FormDialog>
      )}
      {dialog === "share" && (
        <FormDialog
          title={shared ? `Stop sharing ${name}?` : `Share ${name}?`}
          description={
            shared
              ? "Only your profile will be able to read it."
              : "Every profile, and everyone with an access key, will be able to read all of its files."
          }
          action={shared ? "Stop sharing" : "Share"}
          onSubmit={share}
          onClose={close}
        />
      )}
      {dialog === "delete" && (
        <FormDialog
          title={`Delete ${name}?`}
          description="Its uploads and its index are deleted. The files in synced folders are not touched."
          action="Delete"
          destructive
          onSubmit={remove}
          onClose={close}
        />
      )}
    </>
  );
}

function Work({ name, paused, progress, waiting, mayPause }: Collection & { mayPause: boolean }) {
  if (!paused && !progress) return null;
  return (
    <div className="card flex items-center gap-4 px-4 py-3">
      {progress && !paused ? (
        <Indexing {...progress} />
      ) : (
        <p className="flex-1 text-muted">
          Indexing is paused. What was read can be searched.
          {waiting > 0 && ` ${count(waiting, "uploaded file")} will be read when you resume.`}
        </p>
      )}
      {mayPause && (
        <button type="button" className="button" onClick={() => control(name, paused ? "resume" : "cancel")}>
          {paused ? "Resume" : "Pause"}
        </button>
      )}
    </div>
  );
}

function FolderRow({ name, folder }: { name: string; folder: Schemas["Folder"] }) {
  const [confirming, setConfirming] = useState(false);
  const params = { path: { name, folder_id: folder.id } };
  return (
    <li className="flex min-h-11 items-center gap-2.5 py-1.5 ps-4 pe-2">
      <Folder className="text-muted" />
      <span className="flex-1 wrap-anywhere">{folder.path}</span>
      <span className={`badge ${folder.available ? "" : "bg-warn-soft text-warn"}`}>
        {folder.available ? "Synced" : "Not reachable"}
      </span>
      {!(folder.dropped && folder.available) && (
        <IconButton icon={X} label={`Remove ${folder.path}`} onClick={() => setConfirming(true)} />
      )}
      {confirming && (
        <FormDialog
          title="Remove this folder?"
          description="Its files leave the collection, and stay on disk."
          action="Remove"
          destructive
          onSubmit={() => changed(api.DELETE("/api/collections/{name}/folders/{folder_id}", { params }))}
          onClose={() => setConfirming(false)}
        />
      )}
    </li>
  );
}
