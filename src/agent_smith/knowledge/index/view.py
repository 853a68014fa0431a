"""What one search reads of one collection."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from agent_smith.knowledge.index.keywords import Keywords
from agent_smith.knowledge.index.layout import Layout
from agent_smith.knowledge.index.vectors import Vectors


@dataclass(frozen=True, slots=True)
class View:
    layout: Layout
    keywords: Keywords
    vectors: Vectors | None
    name: str | None = None
    shipped: bool = False

    def only(self, runs: Collection[int]) -> "View":
        """Narrowed to the documents that start with these passages."""
        layout = Layout(self.layout.revision, [(run, len(self.layout.extent(run))) for run in sorted(runs)])
        vectors = self.vectors and Vectors(self.vectors.ids, self.vectors.matrix, layout)
        return replace(self, layout=layout, keywords=self.keywords.only(runs), vectors=vectors)
