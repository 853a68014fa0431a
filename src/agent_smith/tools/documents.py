"""Bytes that a tool got hold of, as text."""

from pathlib import Path
from tempfile import TemporaryDirectory

from agent_smith.readers import Reader

MAX_BYTES = 16 * 2**20
BINARY_DOCUMENTS = {
    "application/pdf": ".pdf",
    "application/epub+zip": ".epub",
    "application/rtf": ".rtf",
    "application/vnd.oasis.opendocument.text": ".odt",
    "application/vnd.oasis.opendocument.presentation": ".odp",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": ".docx",
    "application/vnd.openxmlformats-officedocument.presentationml.presentation": ".pptx",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": ".xlsx",
}


def text_of(data: bytes, reader: Reader, convert_from: str | None = None) -> str:
    """`convert_from` is a suffix. Its parser could hang, so it runs in the reader's child process."""
    from agent_smith.readers.text import decode

    if convert_from is None:
        return decode(data)
    with TemporaryDirectory() as folder:
        copy = Path(folder, "document" + convert_from)
        copy.write_bytes(data)
        document = reader.read(copy)
    return "\n".join([*document.warnings, document.text])
