"""Turns a user's file, whatever its format, into markdown."""

from agent_smith.readers.document import Document, UnreadableError
from agent_smith.readers.formats import is_supported, reader_version
from agent_smith.readers.reader import Reader

__all__ = ["Document", "Reader", "UnreadableError", "is_supported", "reader_version"]
