"""Brings a collection's documents in line with its folders and its waiting uploads."""

import hashlib
import threading
import time
from collections.abc import Callable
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
from agent_smith.knowledge.records import StoppedError
from agent_smith.messages import Progress
from agent_smith.readers import Reader, UnreadableError
from agent_smith.readers.limits import MAX_FILE_BYTES
from agent_smith.text.secrets import without_private_keys

_SAVE_EVERY = 1.0  # seconds


@dataclass(slots=True)
class SyncReport:
    read: int = 0
    unchanged: int = 0
    removed: int = 0
    unavailable: list[str] = field(default_factory=list)  # folders whose documents were kept as they were


@dataclass(frozen=True, slots=True)
class _Changed:
    new: NewDocument
    path: Path
    known: Row[Any] | None  # the stored version, if the same bytes need no second reading


@dataclass(slots=True)
class Syncer:
    store: CollectionStore
    documents: Documents
    indexes: Indexes
    uploads: Uploads
    reader: Reader
    data_dir: Path
    stop: threading.Event
    pause_for_chat: Callable[[], object]  # called between files
    progress: dict[str, Progress] = field(default_factory=dict)  # by collection id

    def sync(self, collection: CollectionRow, *, retry: bool = False) -> SyncReport:
        """`retry` also reads unchanged files that failed, or were read only in part."""
        report = SyncReport()
        self.progress.setdefault(collection.id, Progress("reading", 0, 0))
        try:
            with FileLock(self.indexes.folder_of(collection) / "sync.lock"):
                rows = self.documents.summaries(collection)
                changed: list[_Changed] = []
                gone: list[int] = []
                for folder in self.store.folders(collection):
                    known = {row.source: row for row in rows if row.origin == str(folder.id)}
                    changed += self._compare(folder, known, gone, report, retry)
                self.documents.remove(collection, gone)
                report.removed = len(gone)
                self._read_all(collection, changed, [row for row in rows if row.waiting], report)
                self.indexes.of(collection).update_keywords()
                if retry or report.read or report.removed:
                    self.documents.purge()
        finally:
            self.progress.pop(collection.id, None)
        return report

    def _compare(
        self, folder: FolderRow, known: dict[str, Row[Any]], gone: list[int], report: SyncReport, retry: bool
    ) -> list[_Changed]:
        from agent_smith.knowledge.intake.walk import walk  # pathspec is slow to import

        identity = identity_of(folder.path)
        listing = walk(folder.path, self.data_dir)
        if identity is None or (known and not is_available(folder)):
            report.unavailable.append(f"{folder.path} is missing or not mounted")
            return []
        if identity != folder.identity:
            self.store.note_identity(folder, identity)
        report.unavailable += [f"{folder.path / name}: {cause}" for name, cause in listing.closed.items()]
        for source in known.keys() - listing.files.keys():
            device = known[source].signature.partition(":")[0]
            unmounted = [name for name, now in listing.empty.items() if str(now) != device]
            if not source.startswith((*listing.closed, *unmounted)):
                gone.append(known[source].id)
        changed = []
        for source, (path, signature) in listing.files.items():
            row = known.get(source)
            if row and retry and (row.error or row.warnings):
                row = None
            if row and row.signature == signature:
                report.unchanged += 1
            else:
                changed.append(_Changed(NewDocument(str(folder.id), source, signature=signature), path, row))
        return changed

    def _read_all(
        self, collection: CollectionRow, changed: list[_Changed], waiting: list[Row[Any]], report: SyncReport
    ) -> None:
        total = len(waiting) + len(changed)
        for done, row in enumerate(waiting):
            self._step(collection, done, total)
            new = self._read(NewDocument(UPLOAD, row.source), self.uploads.path(row.waiting))
            self.uploads.finish(collection, row.waiting, new)
            self.indexes.of(collection).update_keywords()
            report.read += 1
        files: list[NewDocument] = []
        touched: dict[int, str] = {}
        saved_at = time.monotonic()
        for done, file in enumerate(changed, len(waiting)):
            self._step(collection, done, total)
            digest = _digest(file.path)
            if file.known and digest and file.known.digest == digest:
                touched[file.known.id] = file.new.signature
                report.unchanged += 1
            else:
                files.append(self._read(replace(file.new, digest=digest), file.path))
                report.read += 1
            if files and (time.monotonic() > saved_at + _SAVE_EVERY or done == total - 1):
                self.documents.save(collection, files)
                self.indexes.of(collection).update_keywords()
                files, saved_at = [], time.monotonic()
        self.documents.touch(touched)

    def _step(self, collection: CollectionRow, done: int, total: int) -> None:
        self.progress[collection.id] = Progress("reading", done, total)
        self.pause_for_chat()
        if self.stop.is_set() or self.store.seen_by(collection.owner).named(collection.name)[0].paused:
            raise StoppedError

    def _read(self, new: NewDocument, path: Path) -> NewDocument:
        try:
            document = self.reader.read(path, new.source.rpartition("/")[2])
        except UnreadableError as error:
            if error.code == "cancelled":
                raise StoppedError from error
            return replace(new, error=str(error))
        document = replace(document, text=without_private_keys(document.text))
        return replace(new, document=document, passages=split(document.text, document.page_starts))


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
