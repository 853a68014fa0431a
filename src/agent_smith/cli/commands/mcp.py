"""`agent-smith mcp`: serves document search and memory to editors and other agents, over stdio."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from importlib.metadata import version
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from agent_smith.errors import InvalidRequestError, NotFoundError, SmithError
from agent_smith.knowledge.phrases import Phrase
from agent_smith.memory.records import Kind, NewMemory
from agent_smith.text.writing import counted
from agent_smith.tools.search_docs import passages_as_text

if TYPE_CHECKING:
    from agent_smith.app import App

Limit = Annotated[int, Field(ge=1, le=50)]
Offset = Annotated[int, Field(ge=0)]
Page = Annotated[int, Field(ge=1)]
_FILES, _CHARACTERS = 200, 20_000  # in one result


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--read-only", action="store_true", help="leave out the tool that saves memories")


async def run(app: "App", args: Namespace) -> int:
    from mcp.server.mcpserver import MCPServer
    from mcp.types import ToolAnnotations

    server = MCPServer("agent-smith", version=version("agent-smith"), log_level="WARNING")
    tools = _Tools(app, args.profile)
    reads = ToolAnnotations(read_only_hint=True, open_world_hint=False)
    for tool in (
        tools.search_docs,
        tools.list_collections,
        tools.list_docs,
        tools.read_doc,
        tools.query_table,
        tools.search_memory,
    ):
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
        lines = (f"{one.name}: {counted(one.chunks, 'passage')}" for one in usable)
        return "\n".join(lines) or "There are none."

    def list_docs(
        self,
        collections: list[str] | None = None,
        folder: str = "",
        mentioning: str = "",
        changed_since: date | None = None,
        offset: Offset = 0,
    ) -> str:
        """List and count the user's files, with when each changed. `mentioning` is a word or phrase."""
        with _explained():
            inventory = self._app.library.inventory(collections or None)
        shipped = set() if collections else {row.name for row in inventory.collections if row.shipped}
        files = [
            file
            for file in inventory.files
            if file.collection not in shipped
            and (not folder.strip("./") or f"/{folder.strip('/')}/" in f"/{file.folder}/")
            and (not changed_since or (file.changed and file.changed.date() >= changed_since))
        ]
        if mentioning.strip():
            phrase = Phrase(mentioning)
            files = [file for file, text in inventory.texts(files) if phrase.is_in(f"{text}\n{file.stem}")]
        lines = [
            f"{file.collection}: {file.path}"
            + (f" (changed {file.changed:%Y-%m-%d %H:%M})" if file.changed else "")
            + " (not read)" * file.unread
            for file in files[offset : offset + _FILES]
        ]
        return "\n".join([f"Files: {len(files)}", *lines]) + _more(offset + _FILES, len(files), "files")

    def read_doc(
        self, path: str, collection: str | None = None, page: Page | None = None, offset: Offset = 0
    ) -> str:
        """Read the text of a file that list_docs or search_docs named: one page, or on from `offset`."""
        library = self._app.library
        with _explained():
            if collection:
                library.require([collection])
            files = library.files_named([path], [collection] if collection else None)
            files = [file for file in files if file.source == path] or files
            if not files:
                raise NotFoundError(f"No file called {path!r} has any text. list_docs names the files.")
            if len(files) > 1:
                places = "; ".join(f"{file.collection}: {file.source}" for file in files[:20])
                raise InvalidRequestError(f"Give the collection and the whole path of one of: {places}.")
            document = library.text(files[0].collection or "", files[0].source)
            text, starts = document.text, document.page_starts
            if page:
                if page > len(starts):
                    raise InvalidRequestError(f"{document.source} has {len(starts) or 'no'} pages.")
                text = text[starts[page - 1] : (*starts, len(text))[page]]
            if offset >= max(len(text), 1):
                raise InvalidRequestError(f"`offset` must be under {len(text)}, the length of the text.")
        return text[offset : offset + _CHARACTERS] + _more(offset + _CHARACTERS, len(text), "characters")

    def query_table(self, path: str, sql: str = "", collection: str | None = None) -> str:
        """Run a DuckDB SELECT on all rows of a spreadsheet, CSV or JSON file. Without `sql`: its columns."""
        from agent_smith.knowledge.tables.queries import query_as_text, tables_of  # DuckDB is slow to import

        with _explained():
            return query_as_text(tables_of(self._app.library, path, collection), sql)

    def search_memory(self, query: str, k: Limit = 10) -> str:
        """Search the facts, preferences, decisions and corrections that the user asked to be remembered."""
        with _explained():
            hits = self._app.memories.search(self._profile, self._app.library.read_question(query), k).hits
        return "\n".join(f"- ({hit.heading}) {hit.text}" for hit in hits) or "Nothing was found."

    def remember(self, text: str, kind: Kind | None = None) -> str:
        """Save something that the user asked to be remembered. It replaces nothing."""
        memories = self._app.memories
        with _explained():
            memory = memories.add(self._profile, NewMemory(text, kind or memories.kind_of(text)))
        return f"Saved as {memory.id}."


def _more(given: int, total: int, unit: str) -> str:
    return f"\n\n({total - given} more {unit}: call again with offset={given}.)" if given < total else ""


@contextmanager
def _explained() -> Iterator[None]:
    """The SDK shows the client the message of its own kind of error only."""
    from mcp.server.mcpserver.exceptions import ToolError

    try:
        yield
    except SmithError as error:
        raise ToolError(str(error)) from None
