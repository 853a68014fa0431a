"""Queries that a program writes for itself, on the tables of one file."""

from collections.abc import Sequence

from agent_smith.errors import InvalidRequestError, NotFoundError
from agent_smith.knowledge.library import Library
from agent_smith.knowledge.tables.answering import compute, outline
from agent_smith.knowledge.tables.engine import TableSet


def tables_of(
    library: Library, path: str, collection: str | None = None, profile: str | None = None
) -> TableSet:
    """`path` may lack its folders. The result's `query` runs a read-only SELECT."""
    collections: Sequence[str] | None = [collection] if collection else None
    if collections:
        library.require(collections, profile)
    files = library.table_files(collections, profile=profile)
    named = [file for file in files if file.source == path] or [
        file for file in files if f"/{file.source}".casefold().endswith(f"/{path}".casefold())
    ]
    if named[1:]:
        places = "; ".join(f"{file.collection}: {file.source}" for file in named[:20])
        raise InvalidRequestError(f"Give the collection and the whole path of one of: {places}.")
    tables = library.tables.stored(library.current_table_files(named, collections, True, profile))
    if not tables.tables:
        others = ", ".join(file.source for file in files[:50] if library.tables.sample(file).header)
        raise NotFoundError(f"No file called {path!r} has a table. These have: {others or 'none'}.")
    return tables


def query_as_text(tables: TableSet, sql: str) -> str:
    """With no query, the tables' names and columns."""
    if not sql.strip():
        return "\n\n".join(map(outline, tables.tables))
    result = compute(tables, sql)
    return f"{result.what}.\n\n{result.result}"
