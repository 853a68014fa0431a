"""Finds the tables in the markdown that the readers made of a file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePosixPath

from agent_smith.readers import delimited, json_data

_DELIMITED = (".csv", ".tsv", ".tab")
TABLE_SUFFIXES = (*_DELIMITED, ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".json", ".jsonl", ".ndjson")
_RULE = re.compile(r"\n\|(?: --- \|)+\n")
_HEADING = re.compile(r"^# (.+)", re.MULTILINE)
_LONGEST_TITLE = 80


@dataclass(frozen=True, slots=True)
class WrittenTable:
    sheet: str
    title: str
    header: tuple[str, ...]
    body: str  # a row a line


@lru_cache(maxsize=8)
def attached_table_text(name: str, text: str) -> str:
    """As the readers write it, or empty. Piped input and pastes come as they are, with no name to go by."""
    suffix = PurePosixPath(name.lower()).suffix
    if suffix and suffix not in TABLE_SUFFIXES:
        return ""
    if not _RULE.search(text):
        text = text.replace("\r\n", "\n")
        if text.lstrip()[:1] in ("[", "{"):
            text = json_data.records_markdown(text)
        elif suffix in _DELIMITED or (not suffix and delimited.is_regular(text)):
            text = delimited.read_text(text).text
        else:
            return ""
    return text if _RULE.search(text) else ""


def _cells_of(line: str) -> list[str]:
    return [cell.replace("\\|", "|") for cell in line[2:-2].split(" | ")]


def written_tables(text: str) -> Iterator[WrittenTable]:
    """Only as `readers.blocks.table` writes them, so that no row has to be looked at."""
    sheet, at = "", 0
    while rule := _RULE.search(text, at):
        start = text.rfind("\n", 0, rule.start()) + 1
        end = text.find("\n\n", rule.end() - 1)
        end = len(text) if end < 0 else end
        above = text[at:start]
        sheet = next(reversed(_HEADING.findall(above)), sheet)
        lines = [line for line in above.rpartition(f"# {sheet}\n")[2].split("\n") if line]
        title = lines[0] if lines and len(lines[0]) <= _LONGEST_TITLE and lines[0][0].isalnum() else ""
        if body := text[rule.end() : end].rstrip("\n"):
            yield WrittenTable(sheet, title, tuple(_cells_of(text[start : rule.start()])), body)
        at = end
