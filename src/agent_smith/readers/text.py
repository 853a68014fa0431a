"""Plain text and source code."""

import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE

from agent_smith.readers import blocks
from agent_smith.readers.document import Document, File, UnreadableError
from agent_smith.readers.languages import language_of


def decode(data: bytes) -> str:
    import chardet

    sample = _telling_part(data)
    found = chardet.detect(
        sample, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=len(sample) + 1, prefer_superset=True
    )
    text = data.decode(found["encoding"] or "utf-8", "replace")
    if text.count("\0") + text.count("\ufffd") > 1 + len(text) / 20:
        raise UnreadableError(
            "This is neither text nor a known kind of document. Save it as PDF, or as text in UTF-8.",
            code="unsupported_format",
        )
    return text.replace("\0", "").replace("\r\n", "\n").replace("\r", "\n")


def _telling_part(data: bytes) -> bytes:
    """Lines of plain ASCII would outvote a few accented names, and one stray byte would rule out UTF-8."""
    if b"\0" in data or data.isascii() or data.startswith((BOM_UTF8, BOM_UTF16_LE, BOM_UTF16_BE)):
        return data
    sample = b"\n".join(line for line in data.splitlines() if not line.isascii())
    text = sample.decode(errors="ignore")
    sound = text.encode()
    strays, letters = len(sample) - len(sound), len(text) - len(text.encode("ascii", "ignore"))
    return sound if letters >= 2 * strays else sample


def content_lines(data: bytes) -> str:
    """Of a calendar or a vCard, where a space at a line's start continues the last: without stray spaces."""
    return re.sub(r"[ \t]+$(?!\n[ \t])", "", re.sub(r"(?m)^[ \t]*\n", "", decode(data)), flags=re.MULTILINE)


def read(file: File) -> Document:
    text = decode(file.path.read_bytes())
    language = language_of(file.name)
    return Document(blocks.fenced(text, language, keep_lines=True) if language else text)
