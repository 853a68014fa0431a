"""Opens what a search needs: stored collections, or the files attached to a conversation."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from agent_smith.knowledge.collections import CollectionRow
from agent_smith.knowledge.documents import Documents
from agent_smith.knowledge.index.indexes import Indexes
from agent_smith.knowledge.index.view import View
from agent_smith.knowledge.search.attached import Attached
from agent_smith.knowledge.search.meaning import Meaning, meaning_of
from agent_smith.knowledge.search.mentions import respell
from agent_smith.knowledge.search.passages import Passages, StoredPassages
from agent_smith.knowledge.search.results import Results
from agent_smith.knowledge.search.steps import Search
from agent_smith.messages import Attachment
from agent_smith.providers.embedders.base import Embedder, EmbedderError
from agent_smith.providers.embedders.loader import EmbedderLoader
from agent_smith.question.reading import Question
from agent_smith.store.database import Database


class Searcher:
    def __init__(self, database: Database, indexes: Indexes, embedder_loader: EmbedderLoader) -> None:
        self.passages = StoredPassages(Documents(database))
        self._indexes = indexes
        self._embedder_loader = embedder_loader
        # The next turn asks about the same files.
        self._attached = lru_cache(maxsize=4)(Attached)

    def collections(self, entries: Sequence[CollectionRow], question: Question, k: int) -> Results:
        return self._search(*self.views(entries), question, self.passages, k)

    def document(self, entry: CollectionRow, run: int, question: Question, k: int) -> Results:
        """Within the document that starts with this passage."""
        views, embedder = self.views([entry])
        views = [view.only([run]) for view in views if run in view.layout.extent(run)]
        return self._search(views, embedder, question, self.passages, k)

    def views(self, entries: Sequence[CollectionRow]) -> tuple[list[View], Embedder | None]:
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
        return views, embedder

    def attachments(self, files: Sequence[Attachment], question: Question, k: int) -> Results:
        embedder = self._embedder_loader.usable_here()
        attached = self._attached(tuple(files))
        try:
            view = attached.view(embedder)
        except EmbedderError as error:
            self._embedder_loader.failed(error)
            view = attached.view(None)
        return self._search([view], embedder, question, attached, k)

    def _search(
        self, views: list[View], embedder: Embedder | None, question: Question, passages: Passages, k: int
    ) -> Results:
        def meaning(question: Question) -> Meaning | None:
            if not (embedder and question.text.strip() and self._embedder_loader.usable()):
                return None
            try:
                found = meaning_of(question, embedder)
            except EmbedderError as error:
                self._embedder_loader.failed(error)
                return None
            self._embedder_loader.worked()
            return found

        question = respell(views, question)
        first = meaning(question) if any(view.vectors for view in views) else None
        # A server may put another model behind the same name; those vectors are being replaced.
        dim = len(first.probe) if first else 0
        views = [
            view if view.vectors and view.vectors.dim == dim else replace(view, vectors=None)
            for view in views
        ]
        ranker = self._embedder_loader.ranker.loaded() if first else None
        return Search(meaning, passages, ranker.score if ranker else None, k).run(views, question)
