"""Which parser reads which file."""

import re
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import PurePath

from agent_smith.readers import extras
from agent_smith.readers.document import Document, File, UnreadableError
from agent_smith.readers.languages import language_of
from agent_smith.readers.limits import (
    MAX_FILE_BYTES,
    MAX_MAILBOX_BYTES,
    MAX_TABLE_BYTES,
    MAX_TEXT_BYTES,
    MAX_UNPACKED_BYTES,
)


@dataclass(frozen=True, slots=True)
class Format:
    label: str
    module: str  # imported on first use; it has `read(File) -> Document`
    max_bytes: int = MAX_TEXT_BYTES
    version: int = 1  # raise it when the parser's output changes: files that it read are then read again
    holds_files: bool = False
    max_text: int = MAX_TEXT_BYTES

    def parse(self, file: File) -> Document:
        document: Document = import_module(f"{__package__}.{self.module}").read(file)
        return document


_TEXT = Format("text", "text")
_PICTURE = Format("picture", "picture", max_bytes=MAX_FILE_BYTES)
_OLD_OFFICE = Format("Office 97-2003", "old_office", max_bytes=MAX_FILE_BYTES)
_BY_CONTENT = Format("document", "by_content", max_bytes=MAX_MAILBOX_BYTES, holds_files=True)
_SUFFIXES = {
    ".txt .text .log .adoc .asciidoc .org .srt .vtt": _TEXT,
    ".md .markdown .mdown .mdx .qmd .rmd": Format("markdown", "markdown"),
    ".rst .rest": Format("reStructuredText", "rst"),
    ".html .htm .xhtml": Format("HTML", "webpage"),
    ".csv .tsv .tab": Format("CSV", "delimited", MAX_TABLE_BYTES, version=2, max_text=MAX_TABLE_BYTES),
    ".json .jsonl .ndjson .ipynb": Format("JSON", "json_data", version=2),
    ".pdf": Format("PDF", "pdf", max_bytes=MAX_FILE_BYTES, version=3),
    ".docx .docm .dotx": Format("Word", "docx", max_bytes=MAX_FILE_BYTES, version=4),
    ".pptx .pptm .ppsx": Format("PowerPoint", "pptx", max_bytes=MAX_FILE_BYTES, version=4),
    ".xlsx .xlsm .xlsb .xls .ods": Format(
        "spreadsheet", "workbook", MAX_FILE_BYTES, version=3, max_text=MAX_TABLE_BYTES
    ),
    ".epub": Format("EPUB", "epub", max_bytes=MAX_FILE_BYTES),
    ".odt .ott .odp .otp": Format("OpenDocument", "open_document", max_bytes=MAX_FILE_BYTES),
    ".rtf": Format("RTF", "rtf", max_bytes=MAX_FILE_BYTES),
    ".doc .ppt .pps": _OLD_OFFICE,
    ".mhtml .mht": Format("MHTML", "mail", max_bytes=MAX_FILE_BYTES),
    ".ics .ical": Format("calendar", "calendar_file"),
    ".vcf .vcard": Format("vCard", "contacts"),
    ".eml": Format("mail", "mail", max_bytes=MAX_FILE_BYTES, holds_files=True),
    ".msg": Format("Outlook mail", "outlook", max_bytes=MAX_FILE_BYTES, holds_files=True),
    ".mbox .mbx": Format("mailbox", "mailbox", max_bytes=MAX_MAILBOX_BYTES, holds_files=True),
    ".zip": Format("zip", "archive", max_bytes=MAX_UNPACKED_BYTES, holds_files=True),
    ".png .jpg .jpeg .tif .tiff .webp .bmp": _PICTURE,
}
_FORMATS = {suffix: kind for suffixes, kind in _SUFFIXES.items() for suffix in suffixes.split()}
_SHARED_VERSION = 1  # raise it when what all parsers share changes, such as decoding
_EXTENSION = re.compile(r"\.(?!\d+$)\w{1,10}")  # not the end of "Minutes 3.4" or "Dr. Lee"
_GENERATED = re.compile(
    r"node_modules|__pycache__|site-packages|package-lock\.json|pnpm-lock\.yaml|.*\.min\.(js|css)"
)

# Documents that people expect to be read: what each is, and what to save it as.
_CONVERT_FIRST = {
    ".pages": ("Apple Pages", ".docx or PDF"),
    ".numbers": ("Apple Numbers", ".xlsx"),
    ".pst": ("Outlook data", ".mbox, or its mails as .msg"),
}


def is_generated(name: str) -> bool:
    return bool(_GENERATED.fullmatch(name))


def is_picture(name: str) -> bool:
    return _format_named(name) is _PICTURE


def has_extension(name: str) -> bool:
    return bool(_EXTENSION.fullmatch(PurePath(name).suffix))


def is_supported(name: str) -> bool:
    """Whether a file found in a folder or an archive should be tried.

    True for a .pages too: its refusal names the remedy, where skipping it would hide the gap.
    """
    path = PurePath(name.lower())
    if path.name.startswith("~$"):  # Office's lock file beside an open document
        return False
    kind = _format_named(name)
    if kind is _PICTURE:
        return extras.has_ocr()
    return kind is not _BY_CONTENT or path.suffix in _CONVERT_FIRST or not has_extension(name)


def has_known_suffix(name: str) -> bool:
    """Tells "plan.pdf" in a question from "Cart.total"."""
    return _format_named(name) is not _BY_CONTENT or PurePath(name).suffix.lower() in _CONVERT_FIRST


def reader_version(name: str) -> int:
    """It rises with the parser's own, and when OCR or LibreOffice is installed for it."""
    return _version(_format_named(name))


@cache
def _version(kind: Format) -> int:
    if kind.holds_files:
        return sum(one.version if one.holds_files else _version(one) for one in _SUFFIXES.values())
    if kind is _OLD_OFFICE:
        converted = _FORMATS[".docx"].version + _FORMATS[".pptx"].version
        return _SHARED_VERSION + kind.version + converted + bool(extras.libreoffice())
    return _SHARED_VERSION + kind.version + (kind.module in ("pdf", "picture") and extras.has_ocr())


def format_of(file: File) -> Format:
    if file.suffix in _CONVERT_FIRST:
        label, target = _CONVERT_FIRST[file.suffix]
        raise UnreadableError(
            f"{label} files ({file.suffix}) cannot be read. Save it as {target}, and add that.",
            code="unsupported_format",
        )
    return _format_named(file.name)


def _format_named(name: str) -> Format:
    return _FORMATS.get(PurePath(name).suffix.lower()) or (_TEXT if language_of(name) else _BY_CONTENT)
