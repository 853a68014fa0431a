"""The files that a question is about: those of the collection, the folder and the type that it names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from unicodedata import normalize

from agent_smith.knowledge.inventory import Inventory, ListedFile
from agent_smith.question.frames import other_words
from agent_smith.text.writing import code_span, counted

_KINDS = ("catalogue", "changes", "overview", "mentions")
_CONTAINER = (
    "(?:sub)?folder|director(?:y|io)|dir|collection|repo(?:sitory)?|project|vault|ordner|verzeichnis|sammlung"
    "|carpeta|colecci[oó]n|dossier|cartella|pasta|map|папке|文件夹|目录|フォルダ"
)
_ATTACHED = re.compile(r"\battach|anh[aä]ng|adjunt|jointe?s?\b|allegat|anex|附件|添付")
_TYPES = {
    "PDF": ("pdfs?", ".pdf"),
    "Word": ("word (?:doc|file)[a-z]*|docx", ".docx .doc"),
    "spreadsheet": ("spreadsheets?|excel|workbooks?", ".xlsx .xlsm .xls .ods .csv .tsv"),
    "CSV": ("csvs?", ".csv"),
    "presentation": ("presentations?|powerpoints?|slide decks?", ".pptx .ppt .odp"),
    "Markdown": ("markdown", ".md .markdown .mdx"),
    "email": ("e-?mails?", ".eml .msg"),
    "text": ("text(?= files?)", ".txt"),
    "Python": ("python(?= files?)", ".py"),
}


@dataclass(frozen=True, slots=True)
class FileSelection:
    inventory: Inventory
    files: list[ListedFile]
    place: str  # such as " in the folder `tax`"; empty if none is named
    file_type: str  # such as "PDF "
    rest: str  # the question without the words that say which

    def counted(self, number: int | None = None) -> str:
        return counted(len(self.files) if number is None else number, f"{self.file_type}file")


def select_files(
    inventory: Inventory, text: str, chosen: Sequence[str] | None, *, plainly: bool
) -> FileSelection:
    """`plainly`: a place's bare name names it. The built-in collections count only if named or chosen."""
    files, text, place = inventory.files, _comparable(text), ""
    shipped = {row.name for row in inventory.collections if row.shipped} - set(chosen or ())
    if _ATTACHED.search(text):
        files, place = [file for file in files if not file.collection], " attached to this conversation"
    named = [
        (name, match)
        for name in (row.name for row in inventory.collections)
        if (match := _naming(name, text, plainly=plainly and name not in shipped))
    ]
    if named:
        names = [name for name, _ in named]
        files = [file for file in files if file.collection in names]
        place = f" in the collection {' and '.join(map(code_span, names))}"
        text = re.sub("|".join(re.escape(match) for _, match in named), " ", text)
    else:
        files = [file for file in files if file.collection not in shipped]
    if folder := _folder_named(files, text, plainly):
        name, match = folder
        files = [file for file in files if f"/{name}/" in f"/{file.folder}/"]
        place, text = f" in the folder {code_span(name)}", text.replace(match, " ")
    types = [(name, words, suffixes.split()) for name, (words, suffixes) in _TYPES.items()]
    for suffix in {file.suffix for file in files} - {""}:
        types.append((suffix, rf"\*?{re.escape(suffix)}|{re.escape(suffix[1:])}(?= files?)", [suffix]))
    for name, words, suffixes in types:
        # In a list, "and their emails" is a detail.
        words = words if plainly else rf"(?<!their )(?<!its )(?<!and )(?:{words})(?! address| of)"
        if (without := re.sub(rf"(?<![\w.])(?:{words})(?!\w)", " files ", text)) != text:
            files = [file for file in files if file.suffix in suffixes]
            return FileSelection(inventory, files, place, f"{name} ", without)
    return FileSelection(inventory, files, place, "", text)


def _comparable(text: str) -> str:
    return normalize("NFC", text).lower()


def _folder_named(files: Sequence[ListedFile], text: str, plainly: bool) -> tuple[str, str] | None:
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
            match := _naming(path, text, plainly=plainly)
        ):
            return path, match
    return None


def _naming(name: str, text: str, *, plainly: bool) -> str | None:
    """The words that name it. A folder called "files" is meant only where the text says that it is one."""
    spelt = "[-_ ]".join(map(re.escape, re.split("[-_ ]", _comparable(name))))
    quoted = rf"(?<![a-z0-9./-])[\"'`“]?(?:\./)?{spelt}/?[\"'`”]?(?![a-z0-9/-]|\.\w)"
    for match in re.finditer(quoted, text):
        before, after = text[: match.start()], text[match.end() :]
        marked = match[0].endswith(("/", '"', "`", "”")) or re.match(rf" ?(?:{_CONTAINER})", after)
        if marked or re.search(rf"(?:{_CONTAINER}|\bunder)(?: called| named)? $", before):
            return match[0]
        if plainly and other_words(name, *_KINDS):
            return match[0]
    return None
