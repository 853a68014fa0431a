"""Brings a collection's documents in line with its folders and its waiting uploads."""

import hashlib
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock
from sqlalchemy import Row

from agent_smith.knowledge.chunking import split
from agent_smith.knowledge.collections import CollectionRow, CollectionStore, FolderRow
from agent_smith.knowledge.documents import UPLOAD, Documents, NewDocument
from agent_smith.knowledge.index.indexes import Indexes
from agent_smith.knowledge.intake.quotes import cut_replies
from agent_smith.knowledge.intake.saving import ContainerUpdate, DocumentBatch
from agent_smith.knowledge.intake.screening import reason_to_skip, screened
from agent_smith.knowledge.intake.uploads import Uploads
from agent_smith.knowledge.intake.versions import current_version, is_outdated
from agent_smith.knowledge.intake.walk import signature_of, walk
from agent_smith.knowledge.records import SkipReason, StoppedError
from agent_smith.knowledge.skipped import Skip, SkippedFiles
from agent_smith.messages import Progress
from agent_smith.readers import Document, Reader, UnreadableError
from agent_smith.readers.limits import MAX_FILE_BYTES
from agent_smith.store.database import Database
from agent_smith.store.replicas import ShortLived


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
    database: Database
    store: CollectionStore
    documents: Documents
    skipped: SkippedFiles
    indexes: Indexes
    uploads: Uploads
    reader: Reader
    data_dir: Path
    stop: threading.Event
    pause_for_chat: Callable[[], object]  # called between files
    _progress: dict[str, Progress] = field(default_factory=dict)  # by collection id
    _shared_progress: ShortLived[Progress] = field(init=False)
    _shared_at: float = 0.0

    def __post_init__(self) -> None:
        self._shared_progress = self.database.replicas.short_lived("reading", Progress, 1000, 5)

    def sync(
        self,
        collection: CollectionRow,
        *,
        retry: bool = False,
        only: set[int] | None = None,
        may_scan: Callable[[FolderRow], bool] = lambda _: True,
    ) -> SyncReport:
        """`retry` also reads unchanged files that failed, or were read only in part.

        `only` has the ids of the only documents to read, at once: if another sync runs, this raises.
        """
        report = SyncReport()
        self._progress.setdefault(collection.id, Progress("reading", 0, 0))
        try:
            with self._alone(collection, wait=not only):
                rows = self.documents.outermost(collection)
                changed: list[_Changed] = []
                gone: list[int] = []
                for folder in filter(may_scan, self.store.folders(collection)):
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
                recut = cut_replies(self.database, collection)
                self.indexes.of(collection).update_keywords()
                # It reads every collection's passages, so a file that is new does not call for it.
                replaced = any(file.stored for file in changed) or any(
                    row.passage_count or row.original for row in uploads
                )
                if retry or recut or replaced or report.removed:
                    self.documents.purge()
        finally:
            self._progress.pop(collection.id, None)
        return report

    def progress_of(self, collection: CollectionRow) -> Progress | None:
        """While this process waits for another replica's sync, that one's."""
        progress = self._progress.get(collection.id)
        if progress and not progress.total and self.database.replicas.possible:
            return self._shared_progress.get([collection.id]).get(collection.id, progress)
        return progress

    @contextmanager
    def _alone(self, collection: CollectionRow, *, wait: bool) -> Iterator[None]:
        """The other replicas wait here, so the next one takes over when this one dies."""
        turn = self.database.replicas.claiming(
            f"sync {collection.id}", lambda: not wait or self.stop.wait(0.1)
        )
        with FileLock(self.indexes.folder_of(collection) / "sync.lock", blocking=wait), turn as is_ours:
            if not is_ours:
                raise StoppedError
            yield

    def _compare(
        self, folder: FolderRow, known: dict[str, Row[Any]], gone: list[int], report: SyncReport, retry: bool
    ) -> list[_Changed]:
        identity = identity_of(folder.path)
        listing = walk(folder.path, self.data_dir, {name for name, row in known.items() if row.included})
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
            if (
                not row
                and (skip := skipped_before.get(name))
                and skip.signature == _skip_signature(name, signature)
            ):
                skips[name] = skip
            elif row and row.signature == signature and not again:
                report.unchanged += 1
            else:
                changed.append(_Changed(folder, name, path, signature, row, again))
        if skips != skipped_before:
            self.skipped.save(folder, skips, only=True)
        return changed

    def _read_all(
        self, collection: CollectionRow, changed: list[_Changed], uploads: list[Row[Any]], report: SyncReport
    ) -> None:
        total = len(uploads) + len(changed)
        batch = DocumentBatch(self.documents, collection, lambda: self._index(collection))
        touched: dict[int, str] = {}
        try:
            for done, row in enumerate(uploads):
                self._step(collection, done, total)
                self._read_upload(batch, row)
                self._index(collection)
                report.read += 1
            for done, file in enumerate(changed, len(uploads)):
                self._step(collection, done, total)
                new = NewDocument(str(file.folder.id), file.name, digest_of(file.path), file.signature)
                if file.stored and new.digest and file.stored.digest == new.digest and not file.retry:
                    touched[file.stored.id] = file.signature
                    report.unchanged += 1
                elif reason := self._read_file(batch, file, new):
                    self.documents.remove(collection, [file.stored.id] if file.stored else [])
                    skip = Skip(reason, _skip_signature(file.name, file.signature))
                    self.skipped.save(file.folder, {file.name: skip}, only=False)
                    report.removed += bool(file.stored)
                else:
                    report.read += 1
        except UnreadableError as error:  # the reader was closed
            raise StoppedError from error
        batch.save()
        self.documents.touch(touched)

    def _step(self, collection: CollectionRow, done: int, total: int) -> None:
        self._progress[collection.id] = Progress("reading", done, total)
        if time.monotonic() > self._shared_at + 1:
            self._shared_at = time.monotonic()
            self._shared_progress.put(dict(self._progress))
        self.pause_for_chat()
        if self.stop.is_set() or self.store.current(collection.id).paused:
            raise StoppedError

    def _index(self, collection: CollectionRow) -> None:
        cut_replies(self.database, collection, only_new=True)
        self.indexes.of(collection).update_keywords()

    def _read_file(self, batch: DocumentBatch, file: _Changed, new: NewDocument) -> SkipReason | None:
        members = ContainerUpdate(batch, file.stored, partial(self._step, batch.collection))
        with self.reader.parts(file.path, file.name.rpartition("/")[2], members.is_wanted) as parts:
            whole = next(parts)
            new = screened(new, whole, included=bool(file.stored and file.stored.included))
            if reason := reason_to_skip(new, whole):
                return reason
            if whole.has_members or members.had_members:
                signature = file.stored.signature if file.stored else new.signature
                begun = replace(new, reader_version=0, signature=signature)
                for container_id in self.documents.save(batch.collection, [begun]):
                    members.save(container_id, new.signature, parts)
            else:
                batch.add(new)
        return None

    def _read_upload(self, batch: DocumentBatch, row: Row[Any]) -> None:
        collection, new = batch.collection, NewDocument(UPLOAD, row.name, row.digest, row.signature)
        if not (stored_name := row.waiting or row.original):  # data format 1 kept no originals
            kept = self.documents.text(collection, row.source)
            document = Document(kept.text, kept.page_starts, tuple(row.warnings))
            new = replace(
                new, document=document, passages=split(kept.text, kept.page_starts), error=row.error
            )
            self.uploads.finish(
                collection, row.id, None, replace(new, reader_version=current_version(row.name))
            )
            return
        members = ContainerUpdate(batch, row, partial(self._step, collection))
        name = row.name.rpartition("/")[2]
        with (
            self.uploads.as_file(stored_name) as path,
            self.reader.parts(path, name, members.is_wanted) as parts,
        ):
            if row.waiting:  # the signature keeps the time of the upload
                with suppress(OSError):
                    new = replace(new, signature=signature_of(path.stat()))
            whole = next(parts)
            new = screened(new, whole, included=row.included)
            if new.error or not (whole.has_members or members.had_members):
                self.uploads.finish(collection, row.id, stored_name, new)
            elif self.uploads.finish(collection, row.id, stored_name, replace(new, reader_version=0)):
                members.save(row.id, new.signature, parts)


def _skip_signature(name: str, signature: str) -> str:
    return f"{signature}:{current_version(name)}"


def _is_due(row: Row[Any], retry: bool) -> bool:
    """Whether to read it again though its file is the same. A retry needs the file."""
    has_file = row.origin != UPLOAD or row.original
    return is_outdated(row) or bool(retry and has_file and (row.error or row.warnings))


def is_available(folder: FolderRow) -> bool:
    """An empty folder that is not the one read last time is a mount point with nothing on it."""
    identity = identity_of(folder.path)
    if identity is None or folder.identity in (None, identity):
        return identity is not None
    return has_files(folder)


def has_files(folder: FolderRow) -> bool:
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


def digest_of(path: Path) -> str:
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
