"""Fills in vectors, a few passages at a time, behind a keyword index that already works."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from agent_smith.knowledge.collections import CollectionRow
from agent_smith.knowledge.intake.sync import Syncer
from agent_smith.knowledge.records import StoppedError
from agent_smith.providers.embedders.base import Embedder, EmbedderBusyError, EmbedderError
from agent_smith.providers.embedders.loader import EmbedderLoader

_WAITS = (0.5, 2.0, 8.0, 30.0)  # seconds before each new attempt, unless the server names its own
_LONGEST_WAIT = 120.0


class Turns:
    """Counts the chat turns under way, so that indexing can stand aside."""

    def __init__(self, *, stand_aside: bool) -> None:
        self._step = int(stand_aside)
        self._count = 0
        self._changed = threading.Condition()

    @contextmanager
    def one(self) -> Iterator[None]:
        with self._changed:
            self._count += self._step
        try:
            yield
        finally:
            with self._changed:
                self._count -= self._step
                self._changed.notify_all()

    def wait(self, seconds: float) -> bool:
        """True once none is under way."""
        with self._changed:
            return self._changed.wait_for(lambda: not self._count, seconds)


def fill_step(syncer: Syncer, loader: EmbedderLoader, embedder: Embedder, entry: CollectionRow) -> bool:
    """False when the collection has all its vectors, or the embedder failed; `loader.status` says which."""
    try:
        stepped = _patient_step(syncer, embedder, entry)
    except EmbedderError as error:
        loader.failed(error)
        return False
    if stepped:
        loader.worked()
    return stepped


def _patient_step(syncer: Syncer, embedder: Embedder, entry: CollectionRow) -> bool:
    """Only indexing tries again. A question would rather be searched by keyword than wait."""
    shard = syncer.indexes.of(entry)
    for usual in _WAITS:
        try:
            return shard.fill_step(entry.revision, embedder)
        except EmbedderBusyError as error:
            seconds = usual if error.retry_after is None else error.retry_after
            if seconds > _LONGEST_WAIT:
                raise
            if syncer.stop.wait(seconds):
                raise StoppedError from error
    return shard.fill_step(entry.revision, embedder)
