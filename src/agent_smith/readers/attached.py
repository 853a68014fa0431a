"""A file that is attached to a message, whichever front it came through."""

import shutil
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import BinaryIO

from agent_smith.messages import Attachment
from agent_smith.readers.document import UnreadableError
from agent_smith.readers.reader import Reader

MAX_ATTACHMENT_CHARACTERS = 8_000_000  # the text comes back in a message, whose body is capped


def read_attached(reader: Reader, file: BinaryIO | Path, name: str) -> tuple[Attachment, tuple[str, ...]]:
    """The attachment, and the reader's warnings about it."""
    name = PureWindowsPath(name).name or "attachment"  # splits at either kind of slash
    if isinstance(file, Path):
        document = reader.read(file, name)
    else:
        with TemporaryDirectory() as folder:
            path = Path(folder, "upload")
            with path.open("wb") as copy:
                shutil.copyfileobj(file, copy)
            document = reader.read(path, name)
    if not document.text.strip():
        raise UnreadableError("The file holds no text.", code="empty")
    if len(document.text) > MAX_ATTACHMENT_CHARACTERS:
        raise UnreadableError(
            f"An attachment holds up to {MAX_ATTACHMENT_CHARACTERS:,} characters. Add it to a collection.",
            code="too_large",
        )
    return Attachment(name, document.text, page_starts=document.page_starts), document.warnings
