"""Summaries of sections, kept for as long as their file or conversation is."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass

from cachetools import TTLCache
from sqlalchemy import Connection, delete, insert, select

from agent_smith.knowledge.whole.file import WholeFile
from agent_smith.store.database import LIBRARY, PROFILES, Database
from agent_smith.store.tables.conversations import conversations
from agent_smith.store.tables.knowledge import passages
from agent_smith.store.tables.summaries import section_summaries

_IN_MEMORY, _SECONDS = 1024, 900


@dataclass(frozen=True, slots=True)
class SectionSummary:
    text: str
    read_whole: bool  # otherwise it was made from the section's key sentences


@dataclass(frozen=True, slots=True)
class SummaryOwner:
    profile: str
    file: WholeFile
    conversation_id: str | None

    @property
    def is_stored(self) -> bool:
        """A file that an API client sends is not, so its summaries stay in memory, and not for long."""
        return bool(self.file.collection or self.conversation_id)


class KeptSummaries:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._unstored: TTLCache[tuple[str, str], SectionSummary] = TTLCache(_IN_MEMORY, _SECONDS)
        self._lock = threading.Lock()

    def find(self, owner: SummaryOwner, digests: Sequence[str]) -> list[SectionSummary | None]:
        if not owner.is_stored:
            with self._lock:
                return [self._unstored.get((owner.profile, digest)) for digest in digests]
        with self._database.read() as connection:
            rows = connection.execute(select(section_summaries).filter_by(**_columns(connection, owner)))
            found = {row.digest: SectionSummary(row.text, row.read_whole) for row in rows}
        return [found.get(digest) for digest in digests]

    def keep(self, owner: SummaryOwner, digest: str, summary: SectionSummary) -> None:
        """Does nothing if the file or the conversation has gone meanwhile, or was never saved."""
        if not owner.is_stored:
            with self._lock:
                self._unstored[owner.profile, digest] = summary
            return
        scope = (LIBRARY,) if owner.file.collection else (PROFILES, owner.profile, str(owner.conversation_id))
        with self._database.write(*scope) as connection:
            key = {**_columns(connection, owner), "digest": digest}
            if key["passage"] is not None or key["conversation"] is not None:
                connection.execute(delete(section_summaries).filter_by(**key))
                connection.execute(
                    insert(section_summaries).values(**key, text=summary.text, read_whole=summary.read_whole)
                )


def _columns(connection: Connection, owner: SummaryOwner) -> dict[str, object]:
    file, passage, conversation = owner.file, None, None
    if file.collection:
        passage = connection.scalar(
            select(passages.c.id).filter_by(id=file.first_passage, document_id=file.document_id)
        )
    else:
        conversation = connection.scalar(
            select(conversations.c.number).filter_by(id=owner.conversation_id, profile=owner.profile)
        )
    return {"profile": owner.profile, "passage": passage, "conversation": conversation}
