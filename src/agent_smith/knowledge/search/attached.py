"""An index of attached files that lives in memory only."""

from collections.abc import Iterable

import numpy as np

from agent_smith.knowledge.chunking import Passage, shown_heading, split, wording
from agent_smith.knowledge.index import keywords
from agent_smith.knowledge.index.layout import Layout
from agent_smith.knowledge.index.vectors import Vectors, quantise
from agent_smith.knowledge.index.view import View
from agent_smith.knowledge.search.passages import Hit
from agent_smith.messages import Attachment, Source
from agent_smith.providers.embedders.base import Embedder

_MOST_EMBEDDED = 150  # passages, about a second's work; larger files are searched by keyword alone


class Attached:
    def __init__(self, files: tuple[Attachment, ...]) -> None:
        self._passages: list[tuple[str, int, Passage]] = []
        runs = []
        for file in files:
            first, found = len(self._passages), split(file.text.replace("\r\n", "\n"), file.page_starts)
            self._passages += [(file.name, first, passage) for passage in found]
            runs += [(first, len(found))] if found else []
        self._layout = Layout(0, runs)
        self._keywords = keywords.in_memory(
            keywords.entries(
                (key, first, name, passage.heading, passage.text)
                for key, (name, first, passage) in enumerate(self._passages)
            )
        )
        self._vectors: Vectors | None = None

    def view(self, embedder: Embedder | None) -> View:
        if embedder and not self._vectors and 0 < len(self._passages) <= _MOST_EMBEDDED:
            texts = [wording(passage.heading, passage.text) for _, _, passage in self._passages]
            self._vectors = Vectors(np.arange(len(texts)), quantise(embedder.embed(texts)), self._layout)
        return View(self._layout, self._keywords, self._vectors)

    def fetch(self, ids: Iterable[int]) -> dict[int, Hit]:
        found = {key: self._passages[key] for key in ids if key >= 0}
        hits = {}
        for key, (name, first, one) in found.items():
            heading = shown_heading(one.heading, one.first_line, one.last_line)
            hits[key] = Hit(
                Source("docs", f"{name}#{key - first}", name, heading, one.text, page=one.page),
                one.navigation,
            )
        return hits

    def written(self, key: int) -> str:
        return self._passages[key][2].text
