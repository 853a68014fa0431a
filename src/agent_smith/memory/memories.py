"""What each profile has asked to be remembered."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from agent_smith.errors import ConflictError, InvalidRequestError
from agent_smith.knowledge.search.results import Results
from agent_smith.memory import rows
from agent_smith.memory.indexes import MemoryIndexes
from agent_smith.memory.records import MAX_CHARACTERS, Kind, Memory, NewMemory, Recall, now, with_subject
from agent_smith.messages import Message
from agent_smith.providers.embedders.base import Embedder
from agent_smith.question.reading import Question, read_question
from agent_smith.store.database import PROFILES, Database

if TYPE_CHECKING:
    from agent_smith.memory.choosing import MemorySearch


class Memories:
    def __init__(
        self,
        database: Database,
        embedder: Callable[[], Embedder | None],
        on_forget: Callable[[Connection, str, str], None],
    ) -> None:
        """`on_forget(connection, profile, id)` removes the copies of a forgotten or reworded memory."""
        self.database = database
        self._embedder = embedder
        self._on_forget = on_forget
        self._indexes = MemoryIndexes(database)

    def close(self) -> None:
        self._indexes.close()

    def every(self, profile: str, *, replaced: bool = False) -> list[Memory]:
        """Oldest first."""
        with self.database.read() as connection:
            return [
                memory for memory in rows.every(connection, profile) if replaced or not memory.replaced_by
            ]

    def get(self, profile: str, memory_id: str) -> Memory:
        with self.database.read() as connection:
            return rows.get(connection, profile, memory_id)

    def counts(self) -> dict[str, int]:
        """By profile."""
        with self.database.read() as connection:
            return rows.counts(connection)

    def add(self, profile: str, draft: NewMemory) -> Memory:
        """Replaces nothing."""
        memory = draft.checked(profile)
        with self.database.write(PROFILES, memory.profile_id) as connection:
            rows.add(connection, memory)
        self._embed(memory)
        return memory

    def edit(
        self,
        profile: str,
        memory_id: str,
        *,
        text: str | None = None,
        question: str | None = None,
        kind: Kind | None = None,
        importance: float | None = None,
        pinned: bool | None = None,
    ) -> Memory:
        """Changes what is given. New words make it the newest memory, and the old words are forgotten."""
        given = {"text": text, "question": question, "kind": kind, "importance": importance, "pinned": pinned}
        with self.database.write(PROFILES, profile) as connection:
            old = rows.get(connection, profile, memory_id)
            values = {name: getattr(old, name) if value is None else value for name, value in given.items()}
            new = NewMemory(**values, wrong_answer=old.wrong_answer, id=old.id).checked(profile)  # type: ignore[arg-type]
            reworded = new.statement != old.statement
            updated_at = now() if reworded else old.updated_at
            new = replace(new, created_at=old.created_at, updated_at=updated_at, replaced_by=old.replaced_by)
            rows.rewrite(connection, new, keep_vector=not reworded)
            if reworded:
                self._on_forget(connection, profile, memory_id)
        if reworded:
            self._embed(new)
            self.database.checkpoint()
        return new

    def forget(self, profile: str, memory_id: str) -> None:
        with self.database.write(PROFILES, profile) as connection:
            rows.get(connection, profile, memory_id)
            rows.remove(connection, profile, memory_id)
            self._on_forget(connection, profile, memory_id)
        self.database.checkpoint()

    def supersede(self, profile: str, old_id: str, new_id: str) -> Memory:
        """Takes the old memory out of use, and returns it. `restore` undoes this."""
        with self.database.write(PROFILES, profile) as connection:
            old, new = rows.get(connection, profile, old_id), rows.get(connection, profile, new_id)
            if old.id == new.id:
                raise InvalidRequestError("A memory cannot replace itself.")
            if new.replaced_by:
                raise ConflictError(f"The memory {new.id} has itself been replaced. Restore it first.")
            old = replace(old, replaced_by=new.id)
            rows.rewrite(connection, old, keep_vector=True)
            if old.pinned:
                rows.rewrite(connection, replace(new, pinned=True), keep_vector=True)
        return old

    def restore(self, profile: str, memory_id: str) -> Memory:
        with self.database.write(PROFILES, profile) as connection:
            memory = replace(rows.get(connection, profile, memory_id), replaced_by=None)
            rows.rewrite(connection, memory, keep_vector=True)
        return memory

    def resembling(self, memory: Memory) -> list[Memory]:
        """The memories that this one may be meant to replace, likeliest first."""
        from agent_smith.memory.choosing import resembling  # imports NumPy

        embedder = self._embedder()
        return resembling(self._indexes.current(memory.profile_id, embedder), embedder, memory)

    def kind_of(self, text: str) -> Kind:
        """For a new memory whose kind was not given."""
        from agent_smith.memory.kinds import guess_kind  # imports NumPy

        return guess_kind(text[:MAX_CHARACTERS], self._embedder())

    def whole_question(self, text: str, history: Sequence[Message]) -> str:
        """What a correction is saved under: "And in Spain?" would mean nothing in another conversation."""
        question = read_question(text, history, self._embedder())
        return with_subject(question) if question.points_back or len(text) > MAX_CHARACTERS else text

    def recall(self, profile: str, question: Question, *, local: bool) -> Recall:
        found = self._search(profile, question)
        return found.recall(local=local) if found else Recall()

    def search(self, profile: str, question: Question, k: int = 10) -> Results:
        found = self._search(profile, question, k)
        return found.results(k) if found else Results([], 0, "low", own=True)

    def _embed(self, memory: Memory) -> None:
        if embedder := self._embedder():
            self._indexes.embed(memory.profile_id, embedder, [memory])

    def _search(self, profile: str, question: Question, k: int = 0) -> "MemorySearch | None":
        if not self.database.fetch(rows.REVISION, {"profile": profile}):  # most profiles: load nothing
            return None
        from agent_smith.memory.choosing import MemorySearch  # imports NumPy

        embedder = self._embedder()
        index = self._indexes.current(profile, embedder)
        return MemorySearch(index, embedder, question, k) if index.memories else None
