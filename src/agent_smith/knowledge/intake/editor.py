"""The changes that a user makes to collections."""

import copy
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, BinaryIO

from sqlalchemy import Row

from agent_smith.errors import ConflictError, ForbiddenError, InvalidRequestError, NotFoundError
from agent_smith.knowledge.collections import SHARED, CollectionRow, FolderRow, deleted_meanwhile
from agent_smith.knowledge.documents import IMPORT, UPLOAD, NewDocument, lost_secrets
from agent_smith.knowledge.intake.background import Background
from agent_smith.knowledge.intake.filling import fill_step
from agent_smith.knowledge.intake.quotes import cut_replies
from agent_smith.knowledge.intake.sync import Syncer, SyncReport
from agent_smith.knowledge.intake.uploads import upload_name
from agent_smith.knowledge.records import StoppedError, StoredUpload
from agent_smith.providers.embedders.loader import EmbedderLoader
from agent_smith.text.secrets import is_secret


class CollectionEditor:
    """Adding only records what to read. A server then reads it; a command calls `sync` and `fill`."""

    def __init__(
        self,
        syncer: Syncer,
        embedder_loader: EmbedderLoader,
        background: Background,
        install_shipped: Callable[[bool], None],
    ) -> None:
        self._syncer = syncer
        self._store = syncer.store
        self._documents = syncer.documents
        self._embedder_loader = embedder_loader
        self._background = background
        self._install_shipped = install_shipped
        self._operator = True

    def acting_for(self, profile: str, *, operator: bool) -> "CollectionEditor":
        """What it creates belongs to that profile. Only for an operator does it change shared collections."""
        editor = copy.copy(self)
        editor._store, editor._operator = self._store.seen_by(profile), operator
        return editor

    def create(self, name: str) -> None:
        self._install_shipped(False)
        if self._store.find(name):
            raise ConflictError(f"There is a collection named {name!r} already.", param="name")
        self._store.ensure(name)

    def id_of(self, name: str) -> str | None:
        collection = self._store.find(name)
        return collection.id if collection else None

    def share(self, name: str, *, shared: bool) -> None:
        """Lets every profile read it, or only this one."""
        collection = self._named(name)
        if not self._operator:
            raise ForbiddenError("Only an operator's key may share a collection.", code="operator_only")
        if collection.shared == shared:
            return
        if not shared:
            _refuse_shipped(collection)
            for folder in self._store.folders(collection):
                _refuse_dropped(folder)
        self._store.set_owner(collection, SHARED if shared else self._store.profile)
        self._install_shipped(True)  # it may have stood in a shipped one's place

    def add_path(self, name: str, path: Path, *, only: bool = False) -> None:
        """With `only`, other folders and imported files go. Uploads have no other copy, and stay."""
        path = _readable(path)
        collection = self._changeable(self._store.ensure(name))
        folders = [folder for folder in self._store.folders(collection) if folder.path != path]
        around = next((folder for folder in folders if path.is_relative_to(folder.path)), None)
        if around and not only:
            raise ConflictError(
                f"{name} already follows {around.path}, which holds {path.name}.", param="path"
            )
        self._store.add_folder(collection, path)
        replaced = [
            folder for folder in folders if not folder.dropped and (only or folder.path.is_relative_to(path))
        ]
        for folder in replaced:
            self._store.remove_folder(folder)
        imports = (
            [row.id for row in self._documents.summaries(collection) if row.origin == IMPORT] if only else []
        )
        self._documents.remove(collection, imports)
        if replaced or imports:
            # The store keeps their vectors until the new folder has been read.
            self._background.indexes.erase(collection)
        self.resume(name)

    def upload(
        self,
        name: str,
        files: Sequence[tuple[str, BinaryIO]],
        *,
        replace: bool = False,
        collection_id: str | None = None,
        url: str | None = None,
    ) -> list[StoredUpload]:
        """With `collection_id` the files go into that very collection, or nowhere if it has been deleted."""
        names = [upload_name(file_name) for file_name, _ in files]
        self._install_shipped(False)
        collection = self._store.find(name)
        if collection_id and not (collection and collection.id == collection_id):
            raise deleted_meanwhile()
        if collection and collection.shipped:
            raise ConflictError(f"{name} ships with agent-smith. Upload to a collection of your own.")
        collection = self._changeable(collection or self._store.ensure(name))
        stored: list[StoredUpload] = []
        for file_name, (_, content) in zip(names, files, strict=True):
            keep = {upload.source for upload in stored}
            stored.append(
                self._syncer.uploads.receive(
                    collection, file_name, content, replace=replace, keep=keep, url=url
                )
            )
        self._store.change(collection, paused=False)
        self._background.request(collection.id)
        return stored

    def add_imported(self, name: str, files: Sequence[NewDocument], owner: str = SHARED) -> None:
        """Passages that were cut elsewhere. A file that the collection has from its own folder is kept."""
        collection = self._store.seen_by(owner).ensure(name, own=True)
        present = {
            row.name for row in self._documents.summaries(collection) if row.origin not in (IMPORT, UPLOAD)
        }
        self._documents.save(collection, [new for new in files if new.name not in present])
        self._syncer.indexes.of(collection).update_keywords()

    def sync(self, name: str, *, retry: bool = True) -> SyncReport:
        collection = self._named(name)
        report = self._syncer.sync(collection, retry=retry)
        if report.removed:
            self._background.indexes.erase(collection)
        self._syncer.indexes.delete_unused()
        return report

    def fill(self, name: str) -> None:
        """Returns early if the embedder cannot be used; the loader's status then says why."""
        embedder = self._embedder_loader.fetched()
        while embedder and fill_step(self._syncer, self._embedder_loader, embedder, self._named(name)):
            if self._syncer.stop.is_set() or self._named(name).paused:
                raise StoppedError

    def switch(self, name: str, *, enabled: bool) -> None:
        self._store.change(self._named(name), enabled=enabled)

    def pause(self, name: str) -> None:
        """Stops reading and embedding in every process, until `resume` or the next addition."""
        self._store.change(self._named(name), paused=True)

    def resume(self, name: str) -> None:
        collection = self._named(name)
        self._store.change(collection, paused=False)
        self._background.request(collection.id, retry=True)

    def delete(self, name: str) -> None:
        collection = self._named(name)
        _refuse_shipped(collection)
        for folder in self._store.folders(collection):
            _refuse_dropped(folder)
        rows = self._documents.summaries(collection)
        self._store.delete(collection)
        self._syncer.uploads.discard_files_of(rows)
        self._documents.purge()
        self._syncer.indexes.delete_unused()
        self._install_shipped(True)  # it may have stood in a shipped one's place

    def remove_folder(self, name: str, folder_id: int) -> None:
        collection = self._named(name)
        folder = next((folder for folder in self._store.folders(collection) if folder.id == folder_id), None)
        if folder is None:
            raise NotFoundError(f"{name} has no folder {folder_id}.")
        _refuse_dropped(folder)
        self._store.remove_folder(folder)
        self._after_removal(collection)

    def remove_file(self, name: str, file_id: int) -> None:
        collection = self._named(name)
        row = next((row for row in self._documents.summaries(collection) if row.id == file_id), None)
        if row is None:
            raise NotFoundError(f"{name} has no file {file_id}.", code="document_not_found")
        if row.container_id:
            raise ConflictError(f"{row.source} lies inside another file. Remove that one.")
        if row.origin not in (UPLOAD, IMPORT):
            raise ConflictError(
                f"{row.source} is kept in sync, so it would come back. "
                "Delete the file, list it in a .gitignore, or remove its folder from the collection."
            )
        self._documents.remove(collection, [row.id])
        self._syncer.uploads.discard_files_of([row])
        self._after_removal(collection)

    def include(self, name: str, source: str, *, included: bool = True, folder_id: int | None = None) -> None:
        """Has a file read that looks as if it holds secrets, or has it screened again."""
        collection = self._named(name)
        rows = [] if folder_id else self._documents.summaries(collection, [source])
        if included and not any(row.included or lost_secrets(row) for row in rows):
            rows = self._row_for_skipped(collection, source, folder_id)
        if not (row := next(iter(rows), None)):
            raise NotFoundError(f"{name} has no file {source!r}.", code="document_not_found")
        if included and row.origin == UPLOAD and not (row.original or row.container_id):
            raise ConflictError(f"{source} was not kept. Upload it again, and then include it.")
        members = self._documents.members(row.container_id) if row.container_id else ()
        around = [one.id for one in members if row.name.startswith(f"{one.name}/")]
        self._documents.change([row.id], included=included)
        self._documents.change([row.id, row.container_id, *around], reader_version=0)
        self._store.change(collection, paused=False)
        self._background.request(collection.id)

    def _row_for_skipped(self, collection: CollectionRow, name: str, folder_id: int | None) -> list[Row[Any]]:
        for file in self._syncer.skipped.in_collection(collection):
            is_meant = name in (file.name, str(Path(file.folder, file.name))) and folder_id in (
                None,
                file.folder_id,
            )
            if is_meant and file.reason == "secret" and not file.name.endswith("/"):
                if not self._operator:
                    raise ForbiddenError(
                        "Only an operator's key may include a folder's file.", code="operator_only"
                    )
                ids = self._documents.save(collection, [NewDocument(str(file.folder_id), file.name)])
                return list(filter(None, map(self._documents.summary, ids)))
        raise NotFoundError(
            f"{collection.name} left out no file {name!r} as a secret.", code="document_not_found"
        )

    def _after_removal(self, collection: CollectionRow) -> None:
        cut_replies(self._syncer.database, collection)
        self._documents.purge()
        self._background.indexes.erase(collection)

    def _named(self, name: str) -> CollectionRow:
        self._install_shipped(False)
        return self._changeable(self._store.named(name)[0])

    def _changeable(self, collection: CollectionRow) -> CollectionRow:
        if collection.shared and not self._operator:
            raise ForbiddenError(
                f"{collection.name} is shared, so only an operator's key may change it.", code="operator_only"
            )
        return collection


def _refuse_shipped(collection: CollectionRow) -> None:
    if collection.shipped:
        raise ConflictError(
            f"{collection.name} ships with agent-smith. You can only switch it off (`docs disable`)."
        )


def _refuse_dropped(folder: FolderRow) -> None:
    if folder.dropped and os.path.lexists(folder.path):
        raise ConflictError(
            f"It would come back from {folder.path}. Move that folder, or switch the collection off."
        )


def _readable(path: Path) -> Path:
    try:
        real = path.expanduser().resolve(strict=True)
        str(real).encode()
    except (OSError, ValueError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or "it is not a usable path"
        raise InvalidRequestError(f"Cannot add {str(path)!r}: {cause}.", param="path") from error
    if not (real.is_dir() or real.is_file()):
        raise InvalidRequestError(f"Cannot add {path}: it is neither a file nor a folder.", param="path")
    if is_secret(real):
        raise InvalidRequestError(f"Cannot add {path}: its name says that it holds secrets.", param="path")
    return real
