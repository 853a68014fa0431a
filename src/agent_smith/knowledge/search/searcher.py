"""One search, over stored collections or over the files attached to a conversation."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from agent_smith.knowledge.collections import CollectionRow
from agent_smith.knowledge.documents import Documents, passage_key
from agent_smith.knowledge.index.indexes import Indexes
from agent_smith.knowledge.index.shard import View
from agent_smith.knowledge.search.attached import Attached
from agent_smith.knowledge.search.choosing import Fetch, choose
from agent_smith.knowledge.search.meaning import meaning_of
from agent_smith.knowledge.search.results import Results
from agent_smith.messages import Attachment, Source
from agent_smith.providers.embedders.base import Embedder, EmbedderError
from agent_smith.providers.embedders.loader import EmbedderLoader
from agent_smith.question.reading import Question
from agent_smith.store.database import Database


class Searcher:
    def __init__(self, database: Database, indexes: Indexes, embedder_loader: EmbedderLoader) -> None:
        self._documents = Documents(database)
        self._indexes = indexes
        self._embedder_loader = embedder_loader
        # The next turn asks about the same files.
        self._attached = lru_cache(maxsize=4)(Attached)

    def collections(self, entries: Sequence[CollectionRow], question: Question, k: int) -> Results:
        shards = [(entry, self._indexes.of(entry)) for entry in entries]
        # Loading the embedder is most of a command's start-up, so it waits until there is a vector.
        embedder = self._embedder_loader.usable() if any(shard.has_vectors() for _, shard in shards) else None
        views = [
            View(
                shard.layout(entry.revision),
                keywords,
                shard.vectors(entry.revision, embedder.id) if embedder else None,
                entry.name,
                entry.shipped,
            )
            for entry, shard in shards
            if (keywords := shard.keywords(entry.revision))
        ]
        return self._search(views, question, embedder, self._fetch, k)

    def attachments(self, files: Sequence[Attachment], question: Question, k: int) -> Results:
        embedder = None if self._embedder_loader.destination else self._embedder_loader.usable()
        attached = self._attached(tuple(files))
        try:
            view = attached.view(embedder)
        except EmbedderError as error:
            self._embedder_loader.failed(error)
            view = attached.view(None)
        return self._search([view], question, embedder, attached.fetch, k)

    def _search(
        self, views: list[View], question: Question, embedder: Embedder | None, fetch: Fetch, k: int
    ) -> Results:
        meaning = None
        if embedder and any(view.vectors for view in views):
            try:
                meaning = meaning_of(question, embedder)
                self._embedder_loader.worked()
            except EmbedderError as error:
                self._embedder_loader.failed(error)
        # A server may put another model behind the same name; those vectors are being replaced.
        dim = len(meaning.probe) if meaning else 0
        views = [
            view if view.vectors and view.vectors.dim == dim else replace(view, vectors=None)
            for view in views
        ]
        if not any(view.vectors for view in views):
            meaning = None
        return choose(views, question, meaning, fetch, k) if views else Results([], 0, "low")

    def _fetch(self, ids: list[int]) -> dict[int, tuple[Source, bool]]:
        return {
            key: (
                Source(
                    "docs",
                    passage_key(row.document_id, row.digest),
                    row.source,
                    row.heading,
                    row.text,
                    page=row.page,
                ),
                row.navigation,
            )
            for key, row in self._documents.passages(ids).items()
        }
