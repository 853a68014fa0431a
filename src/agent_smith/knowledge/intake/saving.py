"""Saves documents as they are read, a second's worth at a time, and the files inside a container."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Row

from agent_smith.knowledge.collections import CollectionRow
from agent_smith.knowledge.documents import Documents, NewDocument
from agent_smith.knowledge.intake.screening import screened
from agent_smith.knowledge.intake.versions import current_version, is_outdated
from agent_smith.readers.members import Part

_SAVE_EVERY = 1.0  # seconds


@dataclass(slots=True)
class DocumentBatch:
    documents: Documents
    collection: CollectionRow
    index: Callable[[], None]  # makes what was saved searchable
    _unsaved: list[NewDocument] = field(default_factory=list)
    _saved_at: float = field(default_factory=time.monotonic)

    def add(self, new: NewDocument) -> None:
        self._unsaved.append(new)
        if time.monotonic() > self._saved_at + _SAVE_EVERY:
            self.save()

    def save(self) -> None:
        if self._unsaved:
            self.documents.save(self.collection, self._unsaved)
            self.index()
        self._unsaved, self._saved_at = [], time.monotonic()


class ContainerUpdate:
    """Reads only the members that are new or changed, so a mailbox that grew is not read all over."""

    def __init__(
        self, batch: DocumentBatch, stored: Row[Any] | None, step: Callable[[int, int], None]
    ) -> None:
        self._batch, self._step = batch, step
        members = batch.documents.members(stored.id) if stored else ()
        self._known = {row.name.removeprefix(f"{stored.source}/"): row for row in members if stored}
        self._unchanged: set[str] = set()

    @property
    def had_members(self) -> bool:
        return bool(self._known)

    def is_wanted(self, name: str, digest: str, done: int, total: int) -> bool:
        self._step(done, total)
        row = self._known.get(name)
        if row and row.digest == digest and not is_outdated(row):
            self._unchanged.add(name)
            return False
        return True

    def save(self, container_id: int, signature: str, parts: Iterator[Part]) -> None:
        """The container was saved with no version, and gets it last: a stop leaves it due to be read on."""
        documents = self._batch.documents
        if (container := documents.summary(container_id)) is None:
            return
        for part in parts:
            name = f"{container.source}/{part.name}"
            known = self._known.pop(part.name, None)
            new = NewDocument(container.origin, name, part.digest, container_id=container_id)
            self._batch.add(screened(new, part, included=bool(known and known.included)))
        self._batch.save()
        gone = [row.id for name, row in self._known.items() if not self._is_kept(name)]
        documents.remove(self._batch.collection, gone)
        documents.change([container_id], signature=signature, reader_version=current_version(container.name))

    def _is_kept(self, name: str) -> bool:
        """It is unchanged, or lies inside one that is."""
        steps = name.split("/")
        return any("/".join(steps[: n + 1]) in self._unchanged for n in range(len(steps)))
