"""Which parser reads which file."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import PurePath

from agent_smith.readers.document import Document, File, UnreadableError
from agent_smith.readers.languages import language_of
from agent_smith.readers.limits import MAX_FILE_BYTES, MAX_TEXT_BYTES


@dataclass(frozen=True, slots=True)
class Format:
    label: str
    module: str  # imported on first use; it has `read(File) -> Document`
    max_bytes: int = MAX_TEXT_BYTES
    version: int = 1  # raise it when the parser's output changes: files that it read are then read again

    def parse(self, file: File) -> Document:
        document: Document = import_module(f"{__package__}.{self.module}").read(file)
        return document


_TEXT = Format("text", "text")
_SUFFIXES = {
    ".txt .text .log .adoc .asciidoc .org .srt .vtt": _TEXT,
    ".md .markdown .mdown .mdx .qmd .rmd": Format("markdown", "markdown"),
    ".rst .rest": Format("reStructuredText", "rst"),
    ".html .htm .xhtml": Format("HTML", "webpage"),
    ".csv .tsv .tab": Format("CSV", "delimited"),
    ".json .jsonl .ndjson .ipynb": Format("JSON", "json_data"),
    ".pdf": Format("PDF", "pdf", max_bytes=MAX_FILE_BYTES, version=2),
    ".docx .docm .dotx": Format("Word", "docx", max_bytes=MAX_FILE_BYTES),
    ".pptx .pptm .ppsx": Format("PowerPoint", "pptx", max_bytes=MAX_FILE_BYTES),
    ".xlsx .xlsm .xlsb .xls .ods": Format("spreadsheet", "workbook", max_bytes=MAX_FILE_BYTES),
    ".epub": Format("EPUB", "epub", max_bytes=MAX_FILE_BYTES),
}
_FORMATS = {suffix: kind for suffixes, kind in _SUFFIXES.items() for suffix in suffixes.split()}
_BARE_TEXT_NAMES = {"readme", "license", "licence", "copying", "changelog", "notice", "authors", "todo"}

# Documents that people expect to be read: what each is, and what to save it as.
_CONVERT_FIRST = {
    ".doc": ("Word 97-2003", ".docx"),
    ".ppt": ("PowerPoint 97-2003", ".pptx"),
    ".pps": ("PowerPoint 97-2003", ".pptx"),
    ".rtf": ("Rich Text Format", ".docx"),
    ".odt": ("OpenDocument text", ".docx"),
    ".odp": ("OpenDocument presentation", ".pptx"),
    ".pages": ("Apple Pages", ".docx"),
    ".numbers": ("Apple Numbers", ".xlsx"),
}


def is_supported(name: str) -> bool:
    """Whether a file found in a folder should be tried.

    True for a .doc too: its refusal names the remedy, where skipping it would hide the gap.
    """
    path = PurePath(name.lower())
    if path.name.startswith("~$"):  # Office's lock file beside an open document
        return False
    return (
        path.suffix in _FORMATS
        or path.suffix in _CONVERT_FIRST
        or path.name in _BARE_TEXT_NAMES
        or language_of(name) is not None
    )


def reader_version(name: str) -> int:
    return _FORMATS.get(PurePath(name).suffix.lower(), _TEXT).version


def format_of(file: File) -> Format:
    """A file of an unknown kind is tried as text."""
    if file.suffix in _CONVERT_FIRST:
        label, target = _CONVERT_FIRST[file.suffix]
        raise UnreadableError(
            f"{label} files ({file.suffix}) cannot be read. Save it as {target} or PDF, and add that.",
            code="unsupported_format",
        )
    return _FORMATS.get(file.suffix, _TEXT)
