"""Reads and writes collections as the JSON files of the original agent-smith."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

import orjson
from pydantic import BaseModel, ValidationError

from agent_smith.errors import InvalidRequestError
from agent_smith.knowledge.chunking import LIMIT, Passage, split
from agent_smith.knowledge.collections import SHARED
from agent_smith.knowledge.documents import IMPORT, NewDocument, passage_key
from agent_smith.knowledge.library import Library
from agent_smith.providers.embedders.base import unit
from agent_smith.readers import Document
from agent_smith.store.database import SETTINGS
from agent_smith.store.settings import current_setting, read_setting, write_setting
from agent_smith.text.secrets import without_private_keys

_IMPORTED = "imported_collections"


class _LegacyPassage(BaseModel):
    source: str = ""
    heading: str = ""
    ordinal: int = 0
    text: str


class _LegacyCollection(BaseModel):
    name: str = ""
    kind: str = ""
    chunks: list[_LegacyPassage] | None


@dataclass(slots=True)
class ImportedCollections:
    names: list[str] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)  # a sentence for each file


def import_collections(library: Library, folder: Path, profile: str | None = None) -> ImportedCollections:
    """Each file is imported once, so what was deleted since stays deleted.

    The collections are shared, as they were in the original, unless a `profile` is named.
    The vectors are left behind: they are of other wording, and perhaps of another model.
    """
    if not folder.is_dir():
        raise InvalidRequestError(f"Cannot import from {folder}: there is no such folder.")
    outcome = ImportedCollections()
    for path in sorted(folder.glob("*.json")):
        try:
            if path.name != "memory.json" and (name := _import(library, path, profile or SHARED)):
                outcome.names.append(name)
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"]))
            outcome.refused.append(f"{path.name} is not a collection: {where} {first['msg']}.")
        except (OSError, InvalidRequestError) as error:
            outcome.refused.append(f"{path.name} was not imported: {error}")
    return outcome


def export_collection(library: Library, name: str, output: BinaryIO) -> int:
    """Returns the number of passages. Vectors are written only if every passage has one."""
    collection = library.collection(name)
    complete = collection.embedded == collection.chunks
    embedder_id, dim = (collection.embedder_id, collection.dim) if complete else ("", 0)
    head = {"version": 1, "name": name, "kind": "docs", "embedder_id": embedder_id, "dim": dim}
    output.write(orjson.dumps(head)[:-1] + b',"chunks":[')
    count = 0
    for count, chunk in enumerate(_chunks(library, name, embedder_id), 1):
        output.write(b"\n" if count == 1 else b",\n")
        output.write(orjson.dumps(chunk, option=orjson.OPT_SERIALIZE_NUMPY))
    output.write(b"\n]}\n")
    return count


def _chunks(library: Library, name: str, embedder_id: str) -> Iterator[dict[str, object]]:
    import numpy as np

    for row in library.every_passage(name, embedder_id):
        yield {
            "id": f"{passage_key(row.document_id, row.digest)}-{row.id - row.first_passage}",
            "source": row.source,
            "heading": row.heading,
            "ordinal": row.id - row.first_passage,
            "text": row.text,
            "vector": unit(np.frombuffer(row.vector or b"", np.int8).astype(np.float32)),
        }


def _import(library: Library, path: Path, owner: str) -> str | None:
    content = path.read_bytes()
    digest = hashlib.sha256(content).hexdigest()
    if digest in current_setting(library.database, _IMPORTED, []):
        return None
    file = _LegacyCollection.model_validate_json(content)
    if file.kind == "memory":
        return None
    name = file.name or path.stem
    sources: dict[str, list[_LegacyPassage]] = {}
    for chunk in sorted(file.chunks or (), key=lambda chunk: chunk.ordinal):
        chunk.text = without_private_keys(chunk.text)
        sources.setdefault(chunk.source or path.name, []).append(chunk)
    library.editor.add_imported(
        name, [_document(source, chunks) for source, chunks in sources.items()], owner
    )
    with library.database.write(SETTINGS, _IMPORTED) as connection:
        write_setting(connection, _IMPORTED, [*read_setting(connection, _IMPORTED, []), digest])
    return name


def _document(source: str, chunks: list[_LegacyPassage]) -> NewDocument:
    """Puts a document together from its passages, and cuts those too long for a small model."""
    text, heading = "", ""
    passages = []
    for chunk in chunks:
        if chunk.heading != heading:
            heading = chunk.heading
            text += f"## {heading}\n\n"
        whole = [Passage("", chunk.text, 0, len(chunk.text))] if chunk.text.strip() else []
        for part in split(chunk.text) if len(chunk.text) > 2 * LIMIT else whole:
            passages.append(
                Passage(heading or part.heading, part.text, len(text) + part.start, len(text) + part.end)
            )
        text += f"{chunk.text}\n\n"
    return NewDocument(IMPORT, source, document=Document(text), passages=passages)
