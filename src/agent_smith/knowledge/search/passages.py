"""Passages as a search reads them, from the store or from an attachment."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Protocol

from agent_smith.knowledge.chunking import shown_heading
from agent_smith.knowledge.documents import Documents, passage_key
from agent_smith.messages import Source


@dataclass(frozen=True, slots=True)
class Hit:
    source: Source
    navigation: bool  # a list of links
    shortened: bool = False  # it has lost markup, which may have been links


class Passages(Protocol):
    def fetch(self, ids: Iterable[int]) -> Mapping[int, Hit]:
        """Deleted ones are left out."""

    def written(self, key: int) -> str:
        """A passage as its file has it, with the targets of its links."""


class StoredPassages:
    def __init__(self, documents: Documents) -> None:
        self._documents = documents
        self.written = documents.written

    def fetch(self, ids: Iterable[int]) -> dict[int, Hit]:
        found, wanted = {}, list(ids)
        for key, row in self._documents.passages(wanted).items() if wanted else ():
            public = passage_key(row.document_id, row.digest)
            heading = shown_heading(row.heading, row.first_line, row.last_line)
            source = Source("docs", public, row.source, heading, row.text, page=row.page)
            found[key] = Hit(source, row.navigation, row.end - row.start > len(row.text))
        return found
