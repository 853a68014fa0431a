"""Imports the `memory.json` of the Go agent-smith."""

import hashlib
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel, ValidationError

from agent_smith.errors import InvalidRequestError
from agent_smith.memory import rows
from agent_smith.memory.memories import Memories
from agent_smith.memory.records import KINDS, Memory, NewMemory
from agent_smith.messages import DEFAULT_PROFILE
from agent_smith.store.settings import read_setting, write_setting

# Ids already imported: a second run adds nothing, and does not bring back what was forgotten since.
_IMPORTED = "memory.imported"


class _LegacyMemory(BaseModel):
    id: str = ""
    text: str = ""
    kind: str = ""
    subject: str = ""
    importance: float = 0.5
    pinned: bool = False
    created_at: datetime | None = None


class _LegacyFile(BaseModel):
    chunks: list[_LegacyMemory] | None


@dataclass(frozen=True, slots=True)
class ImportedMemories:
    added: int
    refused: tuple[str, ...]  # a sentence for each


def import_memories(memories: Memories, file: Path) -> ImportedMemories:
    accepted: dict[str, Memory] = {}
    refused = []
    for number, chunk in enumerate(_read(file), 1):
        try:
            memory = _memory(chunk)
            accepted[memory.id] = memory
        except InvalidRequestError as error:
            refused.append(f"{file.name}, memory {chunk.id or number}: {error}")
    with memories.database.write() as connection:
        known = set(read_setting(connection, _IMPORTED, []))
        new = [memory for memory in accepted.values() if memory.id not in known]
        for memory in new:
            rows.add(connection, memory)
        write_setting(connection, _IMPORTED, sorted(known.union(accepted)))
    return ImportedMemories(len(new), tuple(refused))


def _read(file: Path) -> list[_LegacyMemory]:
    try:
        return _LegacyFile.model_validate_json(file.read_bytes()).chunks or []
    except OSError as error:
        raise InvalidRequestError(f"Cannot read {file}: {error.strerror}.") from error
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"])) or "its JSON"
        raise InvalidRequestError(
            f"{file} is not a memory collection. See {place}: {fault['msg']}."
        ) from error


def _memory(chunk: _LegacyMemory) -> Memory:
    profile = chunk.subject or DEFAULT_PROFILE
    dated = chunk.created_at and chunk.created_at.year > 1970  # Go writes an unset time as the year 1
    return NewMemory(
        chunk.text,
        next((kind for kind in KINDS if kind == chunk.kind), "project_fact"),
        importance=chunk.importance,
        pinned=chunk.pinned,
        created_at=chunk.created_at if dated else None,
        id=hashlib.sha256(f"{profile}\n{chunk.id}\n{chunk.text}".encode()).hexdigest()[:12],
    ).checked(profile)
