"""Documents as every front and the agent use them. Synchronous and thread-safe."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from sqlalchemy import Row

from agent_smith.config.schema import Config
from agent_smith.knowledge.code.stored import StoredCode
from agent_smith.knowledge.collections import SHARED, CollectionRow, CollectionStore
from agent_smith.knowledge.documents import Documents, in_batches
from agent_smith.knowledge.index.indexes import Indexes
from agent_smith.knowledge.intake import dropped, shipped
from agent_smith.knowledge.intake.background import Background
from agent_smith.knowledge.intake.editor import CollectionEditor
from agent_smith.knowledge.intake.filling import Turns
from agent_smith.knowledge.intake.refresh import refresh
from agent_smith.knowledge.intake.sync import Syncer, is_available
from agent_smith.knowledge.intake.uploads import Uploads
from agent_smith.knowledge.inventory import Inventory
from agent_smith.knowledge.lookup import DocumentLookup
from agent_smith.knowledge.originals import page_of
from agent_smith.knowledge.records import (
    Collection,
    ExtractedText,
    FileStatus,
    Folder,
    SkippedFile,
    StoppedError,
)
from agent_smith.knowledge.search.results import Results
from agent_smith.knowledge.skipped import SkippedFiles
from agent_smith.knowledge.tables.files import TableFiles
from agent_smith.knowledge.tables.records import TableFile
from agent_smith.knowledge.whole.file import WholeFile
from agent_smith.messages import Attachment, Message, Progress, Source
from agent_smith.providers.embedders.base import Embedder, EmbedderError
from agent_smith.providers.embedders.loader import EmbedderLoader
from agent_smith.question.reading import Question, read_question
from agent_smith.readers import Reader
from agent_smith.readers.document import PagePicture
from agent_smith.store.database import Database

if TYPE_CHECKING:
    from agent_smith.knowledge.search.searcher import Searcher

T = TypeVar("T")

_MOST_REFRESHES = 3  # each may bring other files to the top, which have changed too
_CATCH_UP = 2.5  # seconds after the start in which a search waits for changes made while stopped
_FOR_INDEXES = 60  # seconds that a search waits in a new replica, if it gets one before it is ready
_PAUSE_FOR_CHAT = 0.2  # seconds that reading pauses before each file during a chat turn


class Library:
    def __init__(self, database: Database, data_dir: Path, config: Config, profile: str = SHARED) -> None:
        """A method that is given no `profile` uses this one. A server has none, and names one each time."""
        self.database = database
        self._config = config.knowledge
        self._docs_rag_owners = {Path.cwd(): profile, data_dir.resolve(): SHARED}
        self._stop = threading.Event()
        # A replica is never without a turn, and its models run elsewhere.
        self._turns = Turns(stand_aside=not database.replicas.possible)
        self._store = CollectionStore(database, shipped=self._config.shipped, profile=profile)
        self._documents = Documents(database)
        self._skipped = SkippedFiles(database)
        self._lookup = DocumentLookup(database)
        self._code = StoredCode(database, self._lookup)
        self.tables = TableFiles(database)
        self._indexes = Indexes(database, data_dir, self._stop)
        self.reader = Reader()
        self.embedder_loader = EmbedderLoader(config)
        self._syncer = Syncer(
            database,
            self._store,
            self._documents,
            self._skipped,
            self._indexes,
            Uploads(database),
            self.reader,
            data_dir.resolve(),
            self._stop,
            lambda: self._turns.wait(_PAUSE_FOR_CHAT),
        )
        self._background = Background(
            self._syncer, self.embedder_loader, self._turns, self._discover, self._warm_up
        )
        self.editor = CollectionEditor(
            self._syncer, self.embedder_loader, self._background, self._install_shipped
        )
        self._started_at: float | None = None
        self._installing = threading.Lock()
        self._installed = self._prepared = False

    def start(self) -> None:
        """For a process that stays: syncs folders, reads uploads and fills in vectors in the background."""
        if self._config.enabled:
            self._started_at = time.monotonic()
            self._background.start()

    def close(self) -> None:
        self._stop.set()
        self.reader.close()
        self._background.close()
        self.embedder_loader.close()

    def is_ready(self) -> bool:
        """False while a replica builds its indexes from the store. It would search them half made."""
        return self._started_at is None or self._background.indexes.is_ready.is_set()

    def rescan(self) -> None:
        """After a restore: the store may lack the shipped corpora, and hold uploads that wait."""
        self._installed = False
        self._background.rescan()

    def quiet(self) -> AbstractContextManager[None]:
        """Held during a chat turn: indexing leaves the processor to the model."""
        return self._turns.one()

    def embedder(self, *, wait: bool = False) -> Embedder | None:
        """None while there is none to use. Only with `wait` is a missing model downloaded first."""
        return self.embedder_loader.fetched() if wait else self.embedder_loader.usable()

    def collections(self, profile: str | None = None) -> list[Collection]:
        self._prepare()
        return self._describe(self._store.seen_by(profile).visible())

    def collection(self, name: str, profile: str | None = None) -> Collection:
        return self._describe([self._named(name, profile)])[0]

    def files(self, name: str, profile: str | None = None) -> list[FileStatus]:
        return self._documents.statuses(self._named(name, profile))

    def skipped(self, name: str, profile: str | None = None) -> list[SkippedFile]:
        return self._skipped.in_collection(self._named(name, profile))

    def require(self, names: Sequence[str], profile: str | None = None) -> None:
        """Raises unless the profile may read a collection of each name."""
        self._prepare()
        self._store.seen_by(profile).named(*names)

    def missing(self, names: Sequence[str], profile: str | None = None) -> list[str]:
        """Those that name no collection which the profile may read."""
        found = {row.name for row in self._in_scope(names, True, profile)}
        return [name for name in names if name not in found]

    def profiles(self) -> set[str]:
        """Those that have a collection of their own."""
        return {row.owner for row in self._store.of_all_profiles() if not row.shared}

    def text(
        self, name: str, source: str, passage: str | None = None, profile: str | None = None
    ) -> ExtractedText:
        return self._documents.text(self._named(name, profile), source, passage)

    def page(
        self, name: str, source: str, page: int, passage: str, profile: str | None = None
    ) -> PagePicture:
        return page_of(self._syncer, self._named(name, profile), source, page, passage)

    def every_passage(self, name: str, embedder_id: str) -> Iterator[Row[Any]]:
        return self._documents.every_passage(self._named(name), embedder_id)

    def still_current(
        self,
        sources: Sequence[Source],
        collections: Sequence[str] | None = None,
        *,
        own: bool = True,
        profile: str | None = None,
    ) -> list[Source]:
        """Those that `search` may still draw on, and whose text is still stored. Attachments never are."""
        scope = {row.name: row for row in self._in_scope(collections, own, profile)}
        self._refresh(list(scope.values()), sources)
        return [
            source
            for source in sources
            if source.kind == "docs"
            and source.collection in scope
            and self._lookup.holds(scope[source.collection], source)
        ]

    def files_named(
        self,
        names: Sequence[str],
        collections: Sequence[str] | None = None,
        *,
        own: bool = True,
        profile: str | None = None,
    ) -> list[WholeFile]:
        """Every file of these names, whole, in any case. A name may have folders, or lack its extension."""
        rows = self._in_scope(collections, own, profile)
        return self._from_current_files(rows, lambda rows: self._lookup.named(rows, names), _as_sources)

    def code_with(
        self,
        name: str,
        collections: Sequence[str] | None = None,
        *,
        defining: bool = False,
        own: bool = True,
        profile: str | None = None,
    ) -> list[WholeFile]:
        """The source files in which a name occurs, or more quickly those that may define it."""
        find = self._code.defining if defining else self._code.containing
        rows = self._in_scope(collections, own, profile)
        return self._from_current_files(
            rows, lambda rows: [file for row in rows for file in find(row, name)], _as_sources
        )

    def file_labels(
        self, collections: Sequence[str] | None = None, *, own: bool = True, profile: str | None = None
    ) -> list[str]:
        """Those of the user's own files."""
        rows = self._in_scope(collections, own, profile)
        return [label for row in rows if not row.shipped for label in self._lookup.labels(row)]

    def search_file(self, file: WholeFile, question: Question, k: int, profile: str | None = None) -> Results:
        if file.collection is None:
            return self.search_attachments(
                [Attachment(file.source, file.text, file.page_starts)], question, k
            )
        return self.searcher.document(self._named(file.collection, profile), file.first_passage, question, k)

    def inventory(
        self,
        collections: Sequence[str] | None = None,
        attachments: Sequence[Attachment] = (),
        *,
        own: bool = True,
        profile: str | None = None,
    ) -> Inventory:
        """A process that follows no folders first looks for new and changed files."""
        rows = self._in_scope(collections, own, profile)
        if collections and len(rows) < len(set(collections)):
            self.require(collections, profile)
        for row in rows if self._started_at is None else ():
            with suppress(StoppedError, EmbedderError):
                changed = not (row.shipped or row.paused) and self._syncer.sync(row).read
                if changed and (embedder := self.embedder()):
                    self._indexes.of(row).fill_step(self._store.current(row.id).revision, embedder)
        return Inventory(self.database, rows, attachments)

    def table_files(
        self, collections: Sequence[str] | None = None, own: bool = True, profile: str | None = None
    ) -> list[TableFile]:
        """The sheets, CSV and JSON files that `search` may draw on."""
        return self.tables.in_collections(self._in_scope(collections, own, profile))

    def current_table_files(
        self, files: Sequence[TableFile], collections: Sequence[str] | None, own: bool, profile: str | None
    ) -> list[TableFile]:
        """The same files, read again if they have changed on disk."""
        sources = [Source("docs", "", file.source, "", "", collection=file.collection) for file in files]
        if not self._refresh(self._in_scope(collections, own, profile), sources):
            return list(files)
        wanted = {(file.collection, file.source) for file in files}
        return [
            one
            for one in self.table_files(collections, own, profile)
            if (one.collection, one.source) in wanted
        ]

    def shipped_names(self, profile: str | None = None) -> set[str]:
        return {row.name for row in self._in_scope(None, False, profile)}

    def _in_scope(self, names: Sequence[str] | None, own: bool, profile: str | None) -> list[CollectionRow]:
        self._prepare()
        return [
            row
            for row in self._store.seen_by(profile).visible()
            if (row.enabled and (own or row.shipped) if names is None else row.name in names)
        ]

    def read_question(self, text: str, history: Sequence[Message] = ()) -> Question:
        return read_question(text, history, self.embedder())

    def search(
        self,
        question: Question,
        collections: Sequence[str] | None = None,
        k: int = 10,
        *,
        own: bool = True,
        profile: str | None = None,
    ) -> Results:
        """With no names: every enabled collection, or with `own` false only the shipped ones."""
        rows = self._in_scope(collections, own, profile)
        if collections and len(rows) < len(set(collections)):
            self.require(collections, profile)
        if not rows:
            return Results([], 0, "low")
        return self._from_current_files(
            rows, lambda rows: self.searcher.collections(rows, question, k), lambda results: results.hits
        )

    def _from_current_files(
        self,
        rows: list[CollectionRow],
        find: Callable[[list[CollectionRow]], T],
        sources_of: Callable[[T], Sequence[Source]],
    ) -> T:
        for _ in range(_MOST_REFRESHES):
            found = find(rows)
            if not self._refresh(rows, sources_of(found)):
                return found
            rows = [self._store.current(row.id) for row in rows]
        return find(rows)

    def _refresh(self, rows: Sequence[CollectionRow], sources: Sequence[Source]) -> bool:
        """A process that was started follows its folders, and has no need to look."""
        return self._started_at is None and refresh(self._syncer, self.embedder_loader, rows, sources)

    def search_attachments(self, attachments: Sequence[Attachment], question: Question, k: int) -> Results:
        """Nothing is stored, and nothing goes to an embedder on another machine."""
        return self.searcher.attachments(attachments, question, k)

    @cached_property
    def searcher(self) -> "Searcher":
        from agent_smith.knowledge.search.searcher import Searcher  # numpy and tantivy are slow to import

        return Searcher(self.database, self._indexes, self.embedder_loader)

    def _named(self, name: str, profile: str | None = None) -> CollectionRow:
        self._install_shipped()
        return self._store.seen_by(profile).named(name)[0]

    def _prepare(self) -> None:
        if self._prepared:
            return
        self._install_shipped()
        if self._started_at is not None:
            self._background.indexes.has_indexes.wait(_FOR_INDEXES)
            self._background.catch_up(self._started_at + _CATCH_UP - time.monotonic())
        else:
            self._discover()
            with_docs_rag = {folder.collection_id for folder in self._store.folders() if folder.dropped}
            for collection in self._store.visible():
                if collection.id in with_docs_rag and not collection.paused:
                    self.editor.sync(collection.name, retry=False)
        self._prepared = True

    def _warm_up(self) -> None:
        """Opens, checks and if need be rebuilds every index. A blank question goes to no embedder."""
        self._install_shipped()
        enabled = [collection for collection in self._store.of_all_profiles() if collection.enabled]
        for batch in in_batches(enabled, 20):  # all at once could be more than a process may have open
            if not self._stop.is_set():
                self.searcher.collections(batch, read_question("", ()), 1)

    def _discover(self) -> None:
        dropped.add_new(self._store, self._docs_rag_owners)
        some_removed = dropped.remove_deleted(
            self._store, self._documents, self._background.folders.would_notice_deletion
        )
        self._install_shipped(again=some_removed)
        if some_removed:
            self._indexes.delete_unused()
            self._documents.purge()

    def _install_shipped(self, again: bool = False) -> None:
        with self._installing:
            if self._config.shipped and (again or not self._installed):
                with self.database.replicas.claiming("shipped", lambda: self._stop.wait(0.05)) as is_ours:
                    if is_ours:
                        shipped.install(self._store, self._documents)
                self._installed = True

    def _describe(self, rows: list[CollectionRow]) -> list[Collection]:
        # Read before the totals, so that work which ends in between is never reported as done too soon.
        busy = {
            collection.id
            for collection in rows
            if self._background.is_busy(collection) and not collection.shipped
        }
        totals, skipped, folders = self._documents.totals(rows), self._skipped.totals(), self._store.folders()
        embedder = self.embedder_loader.loaded()
        described = []
        for collection in rows:
            chunks, files, failed, waiting = totals.get(collection.id, (0, 0, 0, 0))
            vectors = (
                self._indexes.of(collection).vectors(collection.revision, embedder.id) if embedder else None
            )
            embedded = vectors.size if vectors else 0
            progress = self._syncer.progress_of(collection)
            if progress is None and (waiting or collection.id in busy):
                progress = Progress("reading", 0, waiting)
            if progress is None and embedded < chunks and collection.wants_vectors:
                status = self.embedder_loader.status
                progress = (
                    Progress("embedding", embedded, chunks) if status.state == "ready" else status.progress
                )
            its_folders = tuple(
                Folder(
                    folder.id,
                    str(folder.path),
                    folder.dropped,
                    is_available(folder) or self._background.folders.is_followed_elsewhere(folder),
                )
                for folder in folders
                if folder.collection_id == collection.id
            )
            described.append(
                Collection(
                    id=collection.id,
                    revision=collection.revision,
                    name=collection.name,
                    shipped=collection.shipped,
                    shared=collection.shared,
                    enabled=collection.enabled,
                    paused=collection.paused,
                    embedder_id=embedder.id if embedder and vectors else "",
                    dim=vectors.dim if vectors else 0,
                    chunks=chunks,
                    embedded=embedded,
                    files=files,
                    failed=failed,
                    waiting=waiting,
                    skipped=skipped.get(collection.id, 0),
                    unreachable=sum(not folder.available for folder in its_folders),
                    folders=its_folders,
                    progress=None if collection.paused else progress,
                )
            )
        return described


def _as_sources(files: Sequence[WholeFile]) -> list[Source]:
    return [file.as_source() for file in files]
