"""`agent-smith mcp`: serves document search and memory to editors and other agents, over stdio."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from agent_smith.errors import SmithError
from agent_smith.memory.records import Kind, NewMemory
from agent_smith.tools.search_docs import passages_as_text

if TYPE_CHECKING:
    from agent_smith.app import App

Limit = Annotated[int, Field(ge=1, le=50)]


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--read-only", action="store_true", help="leave out the tool that saves memories")


async def run(app: "App", args: Namespace) -> int:
    from mcp.server.mcpserver import MCPServer
    from mcp.types import ToolAnnotations

    server = MCPServer("agent-smith", version=version("agent-smith"), log_level="WARNING")
    tools = _Tools(app, args.profile)
    reads = ToolAnnotations(read_only_hint=True, open_world_hint=False)
    for tool in (tools.search_docs, tools.list_collections, tools.search_memory):
        server.add_tool(tool, annotations=reads, structured_output=False)
    if not args.read_only:
        adds = ToolAnnotations(destructive_hint=False, open_world_hint=False)
        server.add_tool(tools.remember, annotations=adds, structured_output=False)
    await server.run_stdio_async()
    return 0


class _Tools:
    """The docstrings are what the client's model reads."""

    def __init__(self, app: "App", profile: str) -> None:
        self._app = app
        self._profile = profile

    def search_docs(self, query: str, collections: list[str] | None = None, k: Limit = 5) -> str:
        """Search the user's documents. Returns the best passages, each with its file and heading."""
        with _explained():
            results = self._app.library.search(self._app.library.read_question(query), collections or None, k)
        return f"Confidence: {results.confidence}\n\n{passages_as_text(results.hits)}"

    def list_collections(self) -> str:
        """List the collections of documents that search_docs can search."""
        with _explained():
            usable = [collection for collection in self._app.library.collections() if collection.enabled]
        return "\n".join(f"{one.name}: {one.chunks} passages" for one in usable) or "There are none."

    def search_memory(self, query: str, k: Limit = 10) -> str:
        """Search the facts, preferences, decisions and corrections that the user asked to be remembered."""
        with _explained():
            hits = self._app.memories.search(self._profile, self._app.library.read_question(query), k).hits
        return "\n".join(f"- ({hit.heading}) {hit.text}" for hit in hits) or "Nothing was found."

    def remember(self, text: str, kind: Kind = "project_fact") -> str:
        """Save something that the user asked to be remembered. It replaces nothing."""
        with _explained():
            return f"Saved as {self._app.memories.add(self._profile, NewMemory(text, kind)).id}."


@contextmanager
def _explained() -> Iterator[None]:
    """The SDK shows the client the message of its own kind of error only."""
    from mcp.server.mcpserver.exceptions import ToolError

    try:
        yield
    except SmithError as error:
        raise ToolError(str(error)) from None
