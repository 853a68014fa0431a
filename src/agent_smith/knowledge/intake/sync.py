"""Brings a collection's documents in line with its folders and its waiting uploads."""

import hashlib
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from filelock import FileLock
from sqlalchemy import Row

from agent_smith.knowledge.chunking import split
from agent_smith.knowledge.collections import CollectionRow, CollectionStore, FolderRow
from agent_smith.knowledge.documents import UPLOAD, Documents, NewDocument
from agent_smith.knowledge.index.indexes import Indexes
from agent_smith.knowledge.intake.uploads import Uploads
from agent_smith.knowledge.intake.versions import current_version, is_outdated
from agent_smith.knowledge.intake.walk import signature_of, walk
from agent_smith.knowledge.records import StoppedError
from agent_smith.knowledge.skipped import Skip, SkippedFiles
from agent_smith.messages import Progress
from agent_smith.readers import Document, Reader, UnreadableError
from agent_smith.readers.limits import MAX_FILE_BYTES
from agent_smith.text.secrets import (
    is_list_of_secrets,
    is_secret_name,
    without_password_columns,
    without_private_keys,
)

_SAVE_EVERY = 1.0  # seconds
_HOLDS_SECRETS = (
    "It holds passwords or keys, so it was left out. To ask about it, attach it to a conversation."
)
_BLANKED = "A table's passwords were left out."


@dataclass(slots=True)
class SyncReport:
    read: int = 0
    unchanged: int = 0
    removed: int = 0
    unavailable: list[str] = field(default_factory=list)  # folders whose documents were kept as they were


@dataclass(frozen=True, slots=True)
class _Changed:
    folder: FolderRow
    name: str
    path: Path
    signature: str
    stored: Row[Any] | None
    retry: bool  # read it even if its bytes are the same


@dataclass(slots=True)
class Syncer:
    store: CollectionStore
    documents: Documents
    skipped: SkippedFiles
    indexes: Indexes
    uploads: Uploads
    reader: Reader
    data_dir: Path
    stop: threading.Event
    pause_for_chat: Callable[[], object]  # called between files
    progress: dict[str, Progress] = field(default_factory=dict)  # by collection id

    def sync(
        self, collection: CollectionRow, *, retry: bool = False, only: set[int] | None = None
    ) -> SyncReport:
        """`retry` also reads unchanged files that failed, or were read only in part.

        `only` has the ids of the only documents to read, at once: if another sync runs, this raises Timeout.
        """
        report = SyncReport()
        self.progress.setdefault(collection.id, Progress("reading", 0, 0))
        try:
            with FileLock(self.indexes.folder_of(collection) / "sync.lock", blocking=not only):
                rows = self.documents.summaries(collection)
                changed: list[_Changed] = []
                gone: list[int] = []
                for folder in self.store.folders(collection):
                    known = {row.name: row for row in rows if row.origin == str(folder.id)}
                    changed += self._compare(folder, known, gone, report, retry)
                self.documents.remove(collection, gone)
                report.removed = len(gone)
                uploads = [
                    row for row in rows if row.origin == UPLOAD and (row.waiting or _is_due(row, retry))
                ]
                if only:
                    changed = [file for file in changed if file.stored and file.stored.id in only]
                    uploads = [row for row in uploads if row.id in only]
                self._read_all(collection, changed, uploads, report)
                self.indexes.of(collection).update_keywords()
                if retry or report.read or report.removed:
                    self.documents.purge()
        finally:
            self.progress.pop(collection.id, None)
        return report

    def _compare(
        self, folder: FolderRow, known: dict[str, Row[Any]], gone: list[int], report: SyncReport, retry: bool
    ) -> list[_Changed]:
        identity = identity_of(folder.path)
        listing = walk(folder.path, self.data_dir)
        if identity is None or (known and not is_available(folder)):
            report.unavailable.append(f"{folder.path} is missing or not mounted")
            return []
        if identity != folder.identity:
            self.store.note_identity(folder, identity)
        report.unavailable += [f"{folder.path / name}: {cause}" for name, cause in listing.closed.items()]
        for name in known.keys() - listing.files.keys():
            device = known[name].signature.partition(":")[0]
            unmounted = [prefix for prefix, now in listing.empty.items() if str(now) != device]
            if not name.startswith((*listing.closed, *unmounted)):
                gone.append(known[name].id)
        skipped_before = self.skipped.in_folder(folder)
        skips = {name: Skip(reason) for name, reason in listing.skipped.items()}
        changed = []
        for name, (path, signature) in listing.files.items():
            row = known.get(name)
            again = bool(row and _is_due(row, retry))
            if not (row or retry) and skipped_before.get(name) == Skip("secret", signature):
                skips[name] = skipped_before[name]
            elif row and row.signature == signature and not again:
                report.unchanged += 1
            else:
                changed.append(_Changed(folder, name, path, signature, row, again))
        if skips != skipped_before:
            self.skipped.save(folder, skips, only=True)
        return changed

    def _read_all(
        self, collection: CollectionRow, changed: list[_Changed], waiting: list[Row[Any]], report: SyncReport
    ) -> None:
        total = len(waiting) + len(changed)
        for done, row in enumerate(waiting):
            self._step(collection, done, total)
            stored_name = row.waiting or row.original
            self.uploads.finish(collection, row.id, stored_name, self._read_upload(collection, row))
            self.indexes.of(collection).update_keywords()
            report.read += 1
        unsaved: list[NewDocument] = []
        touched: dict[int, str] = {}
        saved_at = time.monotonic()
        for done, file in enumerate(changed, len(waiting)):
            self._step(collection, done, total)
            new = NewDocument(str(file.folder.id), file.name, _digest(file.path), file.signature)
            if file.stored and new.digest and file.stored.digest == new.digest and not file.retry:
                touched[file.stored.id] = file.signature
                report.unchanged += 1
            elif (new := self._read(new, file.path)).error == _HOLDS_SECRETS:
                self.documents.remove(collection, [file.stored.id] if file.stored else [])
                self.skipped.save(file.folder, {file.name: Skip("secret", file.signature)}, only=False)
                report.removed += bool(file.stored)
            else:
                unsaved.append(new)
                report.read += 1
            if unsaved and (time.monotonic() > saved_at + _SAVE_EVERY or done == total - 1):
                self.documents.save(collection, unsaved)
                self.indexes.of(collection).update_keywords()
                unsaved, saved_at = [], time.monotonic()
        self.documents.touch(touched)

    def _step(self, collection: CollectionRow, done: int, total: int) -> None:
        self.progress[collection.id] = Progress("reading", done, total)
        self.pause_for_chat()
        if self.stop.is_set() or self.store.current(collection.id).paused:
            raise StoppedError

    def _read_upload(self, collection: CollectionRow, row: Row[Any]) -> NewDocument:
        new = NewDocument(UPLOAD, row.name, row.digest, row.signature)
        if row.waiting:  # the signature keeps the time of the upload
            with suppress(OSError):
                new = replace(new, signature=signature_of(self.uploads.path(row.waiting).stat()))
        if stored_name := row.waiting or row.original:
            return self._read(new, self.uploads.path(stored_name))
        kept = self.documents.text(collection, row.source)  # data format 1 kept no originals
        return replace(
            new,
            document=Document(kept.text, kept.page_starts, tuple(row.warnings)),
            passages=split(kept.text, kept.page_starts),
            error=row.error,
            reader_version=current_version(row.name),
        )

    def _read(self, new: NewDocument, path: Path) -> NewDocument:
        name = new.name.rpartition("/")[2]
        new = replace(new, reader_version=current_version(name))
        try:
            document = self.reader.read(path, name)
        except UnreadableError as error:
            if error.code == "cancelled":
                raise StoppedError from error
            return replace(new, error=str(error))
        if is_secret_name(name) or is_list_of_secrets(name, document.text):
            return replace(new, error=_HOLDS_SECRETS)
        if (text := without_password_columns(document.text)) != document.text:
            document = replace(document, warnings=(*document.warnings, _BLANKED))
        document = replace(document, text=without_private_keys(text))
        return replace(new, document=document, passages=split(document.text, document.page_starts))


def _is_due(row: Row[Any], retry: bool) -> bool:
    """Whether to read it again though its file is the same. A retry needs the file."""
    has_file = row.origin != UPLOAD or row.original
    return is_outdated(row) or bool(retry and has_file and (row.error or row.warnings))


def is_available(folder: FolderRow) -> bool:
    """An empty folder that is not the one read last time is a mount point with nothing on it."""
    identity = identity_of(folder.path)
    if identity is None or folder.identity in (None, identity):
        return identity is not None
    try:
        return folder.path.is_file() or any(folder.path.iterdir())
    except OSError:
        return False


def identity_of(path: Path) -> str | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return f"{status.st_dev}:{status.st_ino}"


def _digest(path: Path) -> str:
    """Empty if the file cannot be opened, or is too large; the reader then names the cause."""
    try:
        with path.open("rb") as file:
            return (
                hashlib.file_digest(file, "sha256").hexdigest()
                if path.stat().st_size <= MAX_FILE_BYTES
                else ""
            )
    except OSError:
        return ""
