"""How the servers of one store work together. Here, for SQLite, there are no others.

Every method may wait for the database, so none is called on the event loop.
"""

import threading
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

from cachetools import TTLCache
from sqlalchemy import Connection

T = TypeVar("T")

RECONNECTED = "reconnected"  # a topic: announcements may have been missed


class Replicas:
    possible = False

    def claim(self, name: str) -> bool:
        """False if another replica has it. A claim ends with `release`, or with its replica."""
        return True

    def release(self, name: str) -> None:
        """Never fails: a claim also ends when the database is lost."""

    def claimed_elsewhere(self, names: Collection[str]) -> set[str]:
        return set()

    def claim_one_of(self, group: str, size: int) -> str | None:
        """The name of a claim among `size` that all replicas share, or None if all of them are taken."""
        return group

    @contextmanager
    def claiming(self, name: str, give_up: Callable[[], bool]) -> Iterator[bool]:
        """Waits for the claim until `give_up`, which paces the attempts, says so. Then yields False."""
        while not self.claim(name):
            if give_up():
                yield False
                return
        try:
            yield True
        finally:
            self.release(name)

    def announce(self, topic: str, *facts: Any, within: Connection | None = None) -> None:
        """Calls the topic's listeners in the other replicas: at once, or when `within` commits.

        The facts are a few short JSON values.
        """

    def listen(self, topic: str, listener: Callable[..., object]) -> None:
        """It is called in a thread, which it must not hold up."""

    def short_lived(self, name: str, kind: Any, most: int, seconds: float) -> "ShortLived[Any]":
        """Values of this type, which every replica sees and nothing needs after a crash."""
        return ShortLived(most, seconds)

    def close(self) -> None:
        pass


class ShortLived(Generic[T]):
    def __init__(self, most: int, seconds: float) -> None:
        self._values: TTLCache[str, T] = TTLCache(most, seconds)
        self._lock = threading.Lock()

    def get(self, keys: Collection[str]) -> dict[str, T]:
        with self._lock:
            return {key: value for key in keys if (value := self._values.get(key)) is not None}

    def put(self, values: Mapping[str, T]) -> None:
        with self._lock:
            self._values.update(values)

    def drop(self, key: str) -> None:
        with self._lock:
            self._values.pop(key, None)
