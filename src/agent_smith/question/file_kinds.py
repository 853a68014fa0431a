"""The kinds of file that a question can name, such as "PDFs" or "the spreadsheet"."""

from dataclasses import dataclass
from pathlib import PurePosixPath


@dataclass(frozen=True, slots=True)
class FileKind:
    name: str  # as in "3 PDF files"
    suffixes: str
    words: str  # a pattern
    loose_words: str = ""  # these have other meanings too, so they count only as in "the deck"

    def has(self, path: str) -> bool:
        return PurePosixPath(path.lower()).suffix in self.suffixes.split()


FILE_KINDS = (
    FileKind("PDF", ".pdf", "pdfs?"),
    FileKind("Word", ".docx .docm .dotx .doc", "word (?:doc|file)[a-z]*|docx"),
    FileKind(
        "spreadsheet",
        ".xlsx .xlsm .xlsb .xls .ods .csv .tsv .tab",
        "spreadsheets?|excel|workbooks?",
        "sheets?|xlsx?|tsv",
    ),
    FileKind("CSV", ".csv", "csvs?"),
    FileKind(
        "presentation",
        ".pptx .pptm .ppsx .ppt .pps .odp .otp",
        "presentations?|powerpoints?|slide decks?",
        "slides|deck|pptx",
    ),
    FileKind("Markdown", ".md .markdown .mdown .mdx", "markdown"),
    FileKind("email", ".eml .msg .mbox .mbx", "e-?mails?"),
    FileKind("text", ".txt .text", "text(?= files?)", "txt"),
    FileKind("Python", ".py", "python(?= files?)"),
    FileKind("book", ".epub .pdf", "", "e?-?books?|epub"),
    FileKind("log", ".log", "", "logs?"),
    FileKind("JSON", ".json .jsonl .ndjson", "", "json"),
)
