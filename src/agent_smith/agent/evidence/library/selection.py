"""The files that a question is about: those of the collection, the folder and the type that it names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from unicodedata import normalize

from agent_smith.knowledge.inventory import Inventory, ListedFile
from agent_smith.question.file_kinds import FILE_KINDS, FileKind
from agent_smith.question.frames import ABOUT_FILES, other_words
from agent_smith.text.writing import code_span, counted

_CONTAINER = (
    "(?:sub)?folder|director(?:y|io)|dir|collection|repo(?:sitory)?|project|vault|ordner|verzeichnis|sammlung"
    "|carpeta|colecci[oó]n|dossier|cartella|pasta|map|папке|文件夹|目录|フォルダ"
)
_ATTACHED = re.compile(r"\battach|anh[aä]ng|adjunt|jointe?s?\b|allegat|anex|附件|添付")
_LISTED_BEFORE = re.compile(r"(?:,|\band|\bor)(?: how many)? $")
_LISTED_AFTER = re.compile(r"(?: \w+)?(?:,| and| or) ")


@dataclass(frozen=True, slots=True)
class FileSelection:
    inventory: Inventory
    files: list[ListedFile]
    place: str  # such as " in the folder `tax`"; empty if none is named
    file_type: str  # such as "PDF"; empty if none is named
    rest: str  # the question without the words that say which

    def counted(self, number: int | None = None) -> str:
        return counted(len(self.files) if number is None else number, f"{self.file_type} file".lstrip())


def select_files(
    inventory: Inventory, text: str, chosen: Sequence[str] | None, *, bare_names: bool
) -> FileSelection:
    """With `bare_names`, "tax" alone names the folder `tax`. Built-in collections must be named or chosen."""
    files, text, place = inventory.files, _comparable(text), ""
    shipped = {row.name for row in inventory.collections if row.shipped} - set(chosen or ())
    if _ATTACHED.search(text):
        files, place = [file for file in files if not file.collection], " attached to this conversation"
    named = [
        (name, match)
        for name in (row.name for row in inventory.collections)
        if (match := _naming(name, text, bare_names=bare_names and name not in shipped))
    ]
    if named:
        names = [name for name, _ in named]
        files = [file for file in files if file.collection in names]
        place = f" in the collection {' and '.join(map(code_span, names))}"
        text = re.sub("|".join(re.escape(match) for _, match in named), " ", text)
    else:
        files = [file for file in files if file.collection not in shipped]
    if folder := _folder_named(files, text, bare_names):
        name, match = folder
        files = [file for file in files if f"/{name}/" in f"/{file.folder}/"]
        place, text = f" in the folder {code_span(name)}", text.replace(match, " ")
    kinds, text = _kinds_named(files, text, bare_names)
    suffixes = {kind.name for kind in kinds}  # an archive counts only as its files, but for "zip files"
    files = [
        file
        for file in files
        if not kinds or any(kind.has(file.path) for kind in kinds)
        if not file.only_holds_files or file.suffix in suffixes
    ]
    return FileSelection(inventory, files, place, " or ".join(kind.name for kind in kinds), text)


def _kinds_named(files: Sequence[ListedFile], text: str, bare_names: bool) -> tuple[list[FileKind], str]:
    """One kind or a list of them, and the text with "files" in their place."""
    by_suffix = [
        FileKind(suffix, suffix, rf"\*?{re.escape(suffix)}|{re.escape(suffix[1:])}(?= files?)")
        for suffix in sorted({file.suffix for file in files} - {""})
    ]
    named: list[FileKind] = []
    for kind in (kind for kind in (*FILE_KINDS, *by_suffix) if kind.words):
        # In a list across files, "and their emails" is a detail.
        words = (
            kind.words if bare_names else rf"(?<!their )(?<!its )(?<!and )(?:{kind.words})(?! address| of)"
        )
        pattern = re.compile(rf"(?<![\w.])(?:{words})(?!\w)")
        if (match := pattern.search(text)) and (
            not named
            or _LISTED_BEFORE.search(text, 0, match.start())
            or _LISTED_AFTER.match(text, match.end())
        ):
            named.append(kind)
            text = pattern.sub("files", text)
    return named, text


def _comparable(text: str) -> str:
    return normalize("NFC", text).lower()


def _folder_named(files: Sequence[ListedFile], text: str, bare_names: bool) -> tuple[str, str] | None:
    """The longest path that the text gives, which may start and end at any depth."""
    paths = {
        "/".join(steps[start:end])
        for steps in (folder.split("/") for folder in {file.folder for file in files} - {""})
        for start in range(len(steps))
        for end in range(start + 1, len(steps) + 1)
    }
    spaced = re.sub("[-_]", " ", text)
    for path in sorted(paths, key=lambda path: (-len(path), path)):
        if re.sub("[-_]", " ", _comparable(path)) in spaced and (
            match := _naming(path, text, bare_names=bare_names)
        ):
            return path, match
    return None


def _naming(name: str, text: str, *, bare_names: bool) -> str | None:
    """The words that name it. A folder called "files" is meant only where the text says that it is one."""
    spelt = "[-_ ]".join(map(re.escape, re.split("[-_ ]", _comparable(name))))
    quoted = rf"(?<![a-z0-9./-])[\"'`“]?(?:\./)?{spelt}/?[\"'`”]?(?![a-z0-9/-]|\.\w)"
    for match in re.finditer(quoted, text):
        before, after = text[: match.start()], text[match.end() :]
        marked = match[0].endswith(("/", '"', "`", "”")) or re.match(rf" ?(?:{_CONTAINER})", after)
        if marked or re.search(rf"(?:{_CONTAINER}|\bunder)(?: called| named)? $", before):
            return match[0]
        if bare_names and other_words(name, *ABOUT_FILES):
            return match[0]
    return None
