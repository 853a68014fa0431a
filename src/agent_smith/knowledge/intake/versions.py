"""Tells which documents were read by an earlier version of their reader, or cut by one of the chunker."""

from typing import Any

from sqlalchemy import Row

from agent_smith.knowledge.chunking import CHUNKING_VERSION
from agent_smith.readers import reader_version


def current_version(name: str) -> int:
    """Each part only rises, so their sum does too."""
    return reader_version(name) + CHUNKING_VERSION


def is_outdated(row: Row[Any]) -> bool:
    return bool(row.reader_version < current_version(row.name))
