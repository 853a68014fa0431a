"""The `file_read` tool."""

import asyncio
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from pydantic import Field
from pydantic_core import SchemaError, SchemaValidator, core_schema

from agent_smith.errors import SmithError
from agent_smith.readers import Reader
from agent_smith.text.secrets import Keys, holds_private_key, is_list_of_secrets
from agent_smith.tools.base import MAX_OUTPUT, Arguments, BuiltinTool, ToolContext, ToolError
from agent_smith.tools.documents import BINARY_DOCUMENTS, text_of
from agent_smith.tools.workspace import FolderEntry, Workspace

MAX_FILES_SEARCHED = 5000
_MATCH_WIDTH = 400
_NOT_SEARCHED = {"node_modules", "vendor", "venv", "__pycache__"}


class FileReadArguments(Arguments):
    path: str = Field(".", max_length=4096)
    start_line: int = Field(1, ge=0)
    end_line: int = 0  # the last line, as is any number below 1
    pattern: str = Field("", max_length=1000, description="Regex: only matching lines")


class FileRead(BuiltinTool[FileReadArguments]):
    name = "file_read"
    arguments = FileReadArguments

    def __init__(self, workspace: Workspace, reader: Reader, keys: Keys) -> None:
        self._workspace = workspace
        self._reader = reader
        self._keys = keys
        roots = f" ({', '.join(map(str, workspace.roots))})" if len(workspace.roots) > 1 else ""
        self.description = f"Read a file, or list or search a folder, in the user's workspace{roots}."

    async def run(self, arguments: FileReadArguments, context: ToolContext) -> str:
        abandoned = threading.Event()
        try:
            return await asyncio.to_thread(lambda: _within_limit(self._lines(arguments, abandoned)))
        finally:
            abandoned.set()

    def _lines(self, arguments: FileReadArguments, abandoned: threading.Event) -> Iterable[str]:
        path = self._workspace.locate(arguments.path)
        found = self._workspace.read(path)
        if isinstance(found, bytes):
            return _excerpt(self._split(path, found), arguments)
        if arguments.pattern:
            return self._search(path, arguments.pattern, abandoned)
        return [entry.name + "/" * entry.is_folder for entry in found] or ["The folder is empty."]

    def _split(self, path: Path, data: bytes) -> list[str]:
        suffix = path.suffix.lower()
        text = text_of(data, self._reader, suffix if suffix in BINARY_DOCUMENTS.values() else None)
        if holds_private_key(text):
            raise ToolError("That file holds a private key, so it is never read.")
        if is_list_of_secrets(path.name, text):
            raise ToolError("That file is a list of passwords or other secrets, so it is never read.")
        # Hidden before matching, or a pattern could spell a key out.
        return self._keys.hidden_in(text).removesuffix("\n").split("\n") if text else []

    def _search(self, folder: Path, pattern: str, abandoned: threading.Event) -> Iterator[str]:
        matches = _matcher(pattern)
        for count, path in enumerate(self._text_files(folder)):
            if count == MAX_FILES_SEARCHED or abandoned.is_set():
                yield f"[Only the first {count} files were searched. Give a smaller folder.]"
                return
            with suppress(SmithError):  # binary, secret or too large
                data = self._workspace.read(path)
                for number, line in enumerate(self._split(path, data) if isinstance(data, bytes) else [], 1):
                    if matches(line):
                        yield f"{path.relative_to(folder).as_posix()}:{number}: {_clipped(line, pattern)}"

    def _text_files(self, folder: Path) -> Iterator[Path]:
        folders = [folder]
        for parent in folders:  # grows as it goes, so shallow files come first
            with suppress(ToolError):
                entries = self._workspace.read(parent)
                for entry in filter(_is_searched, entries if isinstance(entries, list) else []):
                    if entry.is_folder:
                        folders.append(parent / entry.name)
                    else:
                        yield parent / entry.name


def _is_searched(entry: FolderEntry) -> bool:
    if entry.is_folder:
        return entry.name not in _NOT_SEARCHED
    return not entry.is_link and Path(entry.name).suffix.lower() not in BINARY_DOCUMENTS.values()


def _excerpt(lines: list[str], arguments: FileReadArguments) -> Iterable[str]:
    if not lines:
        return ["The file is empty."]
    first = max(arguments.start_line, 1)
    last = min(arguments.end_line, len(lines)) if arguments.end_line > 0 else len(lines)
    if first > last:
        raise ToolError(f"There are no lines from {first} to {last}. The file has {len(lines)}.")
    numbered = enumerate(lines[first - 1 : last], first)
    if arguments.pattern:
        matches = _matcher(arguments.pattern)
        return (
            f"{number}: {_clipped(line, arguments.pattern)}" for number, line in numbered if matches(line)
        )
    return [f"Lines {first}-{last} of {len(lines)}:", *lines[first - 1 : last]]


def _matcher(pattern: str) -> Callable[[str], bool]:
    """Finds the pattern as plain text too, since models write `total(` as often as a regex.

    pydantic's regex engine runs in linear time. Python's could be hung by one pattern, with the GIL held.
    """
    literal = pattern.casefold()
    try:
        regex = SchemaValidator(core_schema.str_schema(pattern=f"(?i){pattern}", regex_engine="rust-regex"))
    except SchemaError:
        return lambda line: literal in line.casefold()
    return lambda line: literal in line.casefold() or regex.isinstance_python(line)


def _clipped(line: str, pattern: str) -> str:
    start = max(line.lower().find(pattern.lower()) - _MATCH_WIDTH // 2, 0) if len(line) > _MATCH_WIDTH else 0
    end = start + _MATCH_WIDTH
    return "…" * (start > 0) + line[start:end] + "…" * (end < len(line))


def _within_limit(lines: Iterable[str]) -> str:
    kept, room = [], MAX_OUTPUT - 200
    for line in lines:
        kept.append(line[:room])
        room -= len(line) + 1
        if room < 0:
            kept.append(
                f"[Cut after {len(kept)} lines. Narrow it with `start_line`, `end_line` or `pattern`.]"
            )
            break
    return "\n".join(kept) or "No line matches."
