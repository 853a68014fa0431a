"""JSON, JSON Lines and notebooks. Records become a table; a large object is cut under its keys."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from agent_smith.readers import blocks, limits
from agent_smith.readers.document import Document, File
from agent_smith.readers.text import decode

_BLOCK_CHARACTERS = 600
_MAX_COLUMNS = 40
_CELL_CHARACTERS = 300
_MANY_RECORDS = 10
_MAX_NESTING = 2


class _WrittenNumber(str):
    """A number as it was written: 1.10 and a 30-digit id survive."""


def read(file: File) -> Document:
    text = decode(file.path.read_bytes())
    try:
        if file.suffix == ".ipynb":
            return Document(blocks.join(_notebook(json.loads(text))))
        if file.suffix == ".json":
            value = _load(text)
        else:
            value = [_load(line) for line in text.split("\n") if line.strip()]
    except json.JSONDecodeError:  # comments and trailing commas are usual in settings files
        return Document(blocks.fenced(text, "json"))
    _check_depth(value)
    return Document(blocks.join(_sections(value, ())))


def records_markdown(text: str) -> str:
    """Of JSON or JSON Lines that came with no name. Empty if it is neither."""
    for lines in ([text], text.strip().split("\n")):
        with suppress(ValueError, RecursionError):
            values = [_load(line) for line in lines]
            return blocks.join(_sections(values if values[1:] else values[0], ()))
    return ""


def _load(text: str) -> Any:
    return json.loads(
        text, parse_int=_WrittenNumber, parse_float=_WrittenNumber, parse_constant=_WrittenNumber
    )


def _check_depth(value: Any) -> None:
    level = [value]
    for _ in range(limits.MAX_DEPTH + 1):
        level = [
            child
            for item in level
            if isinstance(item, dict | list)
            for child in (item.values() if isinstance(item, dict) else item)
        ]
    if level:
        raise limits.too_deep()


def _dump(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_dump(key)}: {_dump(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_dump, value)) + "]"
    return value if isinstance(value, _WrittenNumber) else json.dumps(value, ensure_ascii=False)


def _sections(value: Any, path: tuple[str, ...]) -> Iterator[str]:
    title = blocks.heading(1, " > ".join(path))
    if table := _records(value):
        yield from (title, table)
    elif isinstance(value, str):
        yield from (title, blocks.paragraph(value))
    elif not isinstance(value, dict | list):
        yield from (title, _dump(value))
    else:
        small, large = _by_size(value)
        opening, closing = "{}" if isinstance(value, dict) else "[]"
        if small or not large:
            yield from (title, blocks.fenced("\n".join([opening, ",\n".join(small), closing]), "json"))
        for key, item in large:
            yield from _sections(item, (*path, key))


def _by_size(value: dict[str, Any] | list[Any]) -> tuple[list[str], list[tuple[str, Any]]]:
    """A line for each member that fits in a passage, and the other members by key."""
    small, large = [], []
    for key, item in value.items() if isinstance(value, dict) else enumerate(value, 1):
        if len(line := _dump(item)) > _BLOCK_CHARACTERS or (_are_records(item) and len(item) > 2):
            large.append((str(key), item))
        else:
            small.append(f"  {_dump(key)}: {line}" if isinstance(value, dict) else f"  {line}")
    return small, large


def _are_records(value: Any) -> bool:
    return isinstance(value, list) and len(value) > 1 and all(isinstance(item, dict) for item in value)


def _records(value: Any) -> str:
    """A few records with long fields read better as sections. Many are data, whatever they hold."""
    if not _are_records(value):
        return ""
    records = [dict(_fields(item)) for item in value]
    columns = list(dict.fromkeys(key for record in records for key in record))
    many = len(records) >= _MANY_RECORDS
    mostly_filled = 2 * sum(map(len, records)) > len(columns) * len(records)
    if len(columns) > _MAX_COLUMNS and not (many and mostly_filled):
        return ""
    rows = [[_cell(record.get(column, "")) for column in columns] for record in records]
    if not many and any(len(cell) > _CELL_CHARACTERS for row in rows for cell in row):
        return ""
    return blocks.table([columns, *rows])


def _fields(record: dict[str, Any], above: str = "") -> Iterator[tuple[str, Any]]:
    """An object inside a record gives columns such as address.city."""
    for key, item in record.items():
        if isinstance(item, dict) and item and above.count(".") < _MAX_NESTING:
            yield from _fields(item, f"{above}{key}.")
        else:
            yield above + key, item


def _cell(value: Any) -> str:
    return value if isinstance(value, str) else _dump(value)


def _notebook(notebook: dict[str, Any]) -> Iterator[str]:
    language = notebook.get("metadata", {}).get("language_info", {}).get("name", "")
    for cell in notebook["cells"]:
        source = "".join(cell.get("source", ""))
        yield source.strip() if cell.get("cell_type") == "markdown" else blocks.fenced(source, language)
        for output in cell.get("outputs", []):
            yield blocks.fenced("".join(output.get("text") or output.get("data", {}).get("text/plain", "")))
