"""The changes that a user makes to collections."""

import copy
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import BinaryIO

from agent_smith.errors import ConflictError, ForbiddenError, InvalidRequestError, NotFoundError
from agent_smith.knowledge.collections import SHARED, CollectionRow, FolderRow
from agent_smith.knowledge.documents import IMPORT, UPLOAD, NewDocument
from agent_smith.knowledge.intake.background import Background
from agent_smith.knowledge.intake.filling import fill_step
from agent_smith.knowledge.intake.sync import Syncer, SyncReport
from agent_smith.knowledge.intake.uploads import source_name
from agent_smith.knowledge.records import StoppedError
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
        if any(collection.name == name for collection in self._store.visible()):
            raise ConflictError(f"There is a collection named {name!r} already.", param="name")
        self._store.ensure(name, private=True)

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
        self._share_unless_uploaded_to(collection)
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
            self._background.erase(
                collection
            )  # the store keeps their vectors until the new folder has been read
        self.resume(name)

    def upload(self, name: str, files: Sequence[tuple[str, BinaryIO]]) -> None:
        sources = [source_name(file_name) for file_name, _ in files]
        self._install_shipped(False)
        if any(collection.name == name and collection.shipped for collection in self._store.visible()):
            raise ConflictError(f"{name} ships with agent-smith. Upload to a collection of your own.")
        collection = self._changeable(self._store.ensure(name, private=True))
        for source, (_, content) in zip(sources, files, strict=True):
            self._syncer.uploads.receive(collection, source, content)
        self._store.change(collection, paused=False)
        self._background.request(collection.id)

    def add_imported(self, name: str, files: Sequence[NewDocument]) -> None:
        """Passages that were cut elsewhere. A file that the collection has from its own source is kept."""
        collection = self._store.ensure(name)
        present = {row.source for row in self._documents.summaries(collection) if row.origin != IMPORT}
        self._documents.save(collection, [new for new in files if new.source not in present])
        self._syncer.indexes.of(collection).update_keywords()

    def sync(self, name: str) -> SyncReport:
        collection = self._named(name)
        report = self._syncer.sync(collection, retry=True)
        if report.removed:
            self._background.erase(collection)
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

    def cancel(self, name: str) -> None:
        """Stops reading and embedding in every process, until `resume` or the next addition."""
        collection = self._named(name)
        self._store.change(collection, paused=True)
        self._syncer.uploads.cancel(collection)

    def resume(self, name: str) -> None:
        collection = self._named(name)
        self._store.change(collection, paused=False)
        self._background.request(collection.id, retry=True)

    def delete(self, name: str) -> None:
        collection = self._named(name)
        if collection.shipped:
            raise ConflictError(
                f"{name} ships with agent-smith. Switch it off: agent-smith docs disable {name}"
            )
        for folder in self._store.folders(collection):
            _refuse_dropped(folder)
        self._syncer.uploads.cancel(collection)
        self._store.delete(collection)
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
        if row.origin not in (UPLOAD, IMPORT):
            raise ConflictError(
                f"{row.source} is kept in sync, so it would come back. "
                "Delete the file, list it in a .gitignore, or remove its folder from the collection."
            )
        self._documents.remove(collection, [row.id])
        if row.waiting:
            self._syncer.uploads.discard(row.waiting)
        self._after_removal(collection)

    def _after_removal(self, collection: CollectionRow) -> None:
        self._documents.purge()
        self._background.erase(collection)

    def _named(self, name: str) -> CollectionRow:
        self._install_shipped(False)
        return self._changeable(self._store.named(name)[0])

    def _changeable(self, collection: CollectionRow) -> CollectionRow:
        if not (collection.owner or self._operator):
            raise ForbiddenError(
                f"{collection.name} is shared, so only an operator's key may change it.", code="operator_only"
            )
        return collection

    def _share_unless_uploaded_to(self, collection: CollectionRow) -> None:
        """The server's folders are everyone's, but adding one must not give away a profile's uploads."""
        taken = any(
            other.name == collection.name and not other.owner for other in self._store.of_all_profiles()
        )
        if not taken and all(row.origin != UPLOAD for row in self._documents.summaries(collection)):
            self._store.change(collection, owner=SHARED)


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
