"""The `search_docs` tool."""

import asyncio
from collections.abc import Callable, Sequence

from pydantic import Field

from agent_smith.messages import Source
from agent_smith.tools.base import Arguments, BuiltinTool, ToolContext

Search = Callable[[ToolContext, str], Sequence[Source]]


class SearchDocsArguments(Arguments):
    query: str = Field(max_length=2000)


class SearchDocs(BuiltinTool[SearchDocsArguments]):
    name = "search_docs"
    description = "Search the user's documents when the passages given are not enough."
    arguments = SearchDocsArguments

    def __init__(self, search: Search) -> None:
        self._search = search

    async def run(self, arguments: SearchDocsArguments, context: ToolContext) -> str:
        return passages_as_text(context.cite(await asyncio.to_thread(self._search, context, arguments.query)))


def passages_as_text(sources: Sequence[Source]) -> str:
    return "\n\n".join(map(_passage, sources)) or "Nothing was found. Try other words."


def _passage(source: Source) -> str:
    place = [source.collection, source.source, source.page and f"page {source.page}", source.heading]
    number = f"[{source.number}] " if source.number else ""
    return f"{number}From {' > '.join(step for step in place if step)}:\n{source.text}"
