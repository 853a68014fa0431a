"""Plain text and source code."""

from agent_smith.readers import blocks
from agent_smith.readers.document import Document, File, UnreadableError
from agent_smith.readers.languages import language_of


def decode(data: bytes) -> str:
    import chardet

    found = chardet.detect(
        data, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=len(data) + 1, prefer_superset=True
    )
    text = data.decode(found["encoding"] or "utf-8", "replace")
    if text.count("\0") + text.count("\ufffd") > 1 + len(text) / 20:
        raise UnreadableError(
            "This is neither text nor a known kind of document. Save it as PDF, or as text in UTF-8.",
            code="unsupported_format",
        )
    return text.replace("\0", "").replace("\r\n", "\n").replace("\r", "\n")


def read(file: File) -> Document:
    text = decode(file.path.read_bytes())
    language = language_of(file.name)
    return Document(blocks.fenced(text, language) if language else text)
