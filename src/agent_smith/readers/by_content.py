"""A file whose name does not tell its format, such as piped input: its first bytes do, or it is text."""

import re
from dataclasses import replace
from zipfile import ZipFile

from agent_smith.readers import text
from agent_smith.readers.document import Document, File
from agent_smith.readers.formats import format_of
from agent_smith.readers.limits import check_size

_HEAD_BYTES = 8192
_MAIL_HEADER = rb"(?:Received|Return-Path|Delivered-To|MIME-Version|Message-ID|Content-Transfer-Encoding):"
_STARTS = {
    ".pdf": rb"\s*%PDF-",
    ".rtf": rb"\{\\rtf",
    ".mbox": rb"From (?:\S+ +\w{3},? [\w ]+\d:\d\d.*|-? *)\r?\n[\w-]+:",
    ".eml": rb"(?:[\w-]+:.*\n(?:[ \t].*\n)*)*?" + _MAIL_HEADER,
    ".ics": rb"BEGIN:VCALENDAR",
    ".vcf": rb"BEGIN:VCARD",
    ".html": rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html)",
    ".png": rb"\x89PNG",
    ".jpg": rb"\xff\xd8\xff",
    ".zip": rb"PK\x03\x04",
    ".doc": rb"\xd0\xcf\x11\xe0",
}
_ZIP_PARTS = {
    "word/document.xml": ".docx",
    "ppt/presentation.xml": ".pptx",
    "xl/workbook.xml": ".xlsx",
    "META-INF/container.xml": ".epub",
    "content.xml": ".odt",
}
_COMPOUND_STREAMS = {"__properties_version1.0": ".msg", "WordDocument": ".doc", "PowerPoint Document": ".ppt"}


def suffix_for(head: bytes) -> str | None:
    return next((suffix for suffix, start in _STARTS.items() if re.match(start, head, re.IGNORECASE)), None)


def head_of(file: File) -> bytes:
    with file.path.open("rb") as stream:
        return stream.read(_HEAD_BYTES)


def read(file: File) -> Document:
    head = head_of(file)
    suffix = suffix_for(head)
    if suffix == ".zip":
        suffix = _kind_of_zip(file)
    elif suffix == ".doc":
        suffix = _kind_of_compound_file(file)
    if suffix is None and len(head) == _HEAD_BYTES and b"\0" in head:
        text.decode(head)  # refuses a program or a video before it is loaded
    named = replace(file, name=f"{file.name}{suffix or '.txt'}")
    kind = format_of(named)
    check_size(file.path.stat().st_size, kind.max_bytes, "The file")
    return kind.parse(named)


def _kind_of_zip(file: File) -> str:
    with ZipFile(file.path) as archive:
        parts = set(archive.namelist())
        if "mimetype" in parts and archive.open("mimetype").read(100).endswith(b"spreadsheet"):
            return ".ods"
    return next((suffix for part, suffix in _ZIP_PARTS.items() if part in parts), ".zip")


def _kind_of_compound_file(file: File) -> str | None:
    from olefile import OleFileIO

    with OleFileIO(str(file.path)) as compound:
        streams = {**_COMPOUND_STREAMS, "Workbook": ".xls", "EncryptedPackage": ".docx"}
        return next((suffix for name, suffix in streams.items() if compound.exists(name)), None)
