"""Which passages a collection has now: the truth that both indexes are compared with."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select

from agent_smith.store.database import Database
from agent_smith.store.tables.knowledge import collections, documents

Ids = NDArray[np.int64]


class Layout:
    """Each document's passages are one run of ids. A new version of it gets a new, higher run."""

    def __init__(self, revision: int, runs: Sequence[Sequence[int]]) -> None:
        self.revision = revision
        table = np.array([(-1, 0), *map(tuple, runs)], np.int64)
        self._starts = table[:, 0].copy()
        self._ends = self._starts + table[:, 1]
        self.size = int(table[:, 1].sum())

    @classmethod
    def read(cls, database: Database, collection_id: str) -> "Layout":
        runs = (
            select(documents.c.first_passage, documents.c.passage_count)
            .where(documents.c.collection_id == collection_id, documents.c.passage_count > 0)
            .order_by(documents.c.first_passage)
        )
        with database.read() as connection:
            revision = connection.scalar(
                select(collections.c.revision).where(collections.c.id == collection_id)
            )
            return cls(revision or 0, connection.execute(runs).all())

    def runs(self) -> dict[int, range]:
        pairs = zip(self._starts[1:].tolist(), self._ends[1:].tolist(), strict=True)
        return {start: range(start, end) for start, end in pairs}

    def holds(self, ids: Ids) -> NDArray[np.bool_]:
        return ids < self._ends[self._run(ids)]

    def documents(self, ids: Ids) -> Ids:
        """For each passage, the first passage of its document."""
        return self._starts[self._run(ids)]

    def extent(self, key: int) -> range:
        """The passages of the document that this one is in."""
        run = self._run(np.array([key]))[0]
        return range(self._starts[run], self._ends[run])

    def after(self, last: int, limit: int) -> list[int]:
        found: list[int] = []
        for run in range(max(1, int(np.searchsorted(self._ends, last + 1, "right"))), len(self._ends)):
            found += range(max(self._starts[run], last + 1), self._ends[run])[: limit - len(found)]
            if len(found) == limit:
                break
        return found

    def _run(self, ids: Ids) -> Ids:
        return np.searchsorted(self._starts, ids, "right") - 1
