"""A zip archive: each of its files is a member."""

import shutil
import stat
import zlib
from zipfile import BadZipFile, ZipFile, ZipInfo

from agent_smith.readers.document import Document, File, Member, name_some, password_protected
from agent_smith.readers.formats import is_generated, is_supported
from agent_smith.readers.package import check_expansion

_ENCRYPTED, _NAMED_IN_UTF8 = 1, 1 << 11


def read(file: File) -> Document:
    members: list[Member] = []
    unread: dict[str, list[str]] = {}
    with ZipFile(file.path) as archive:
        check_expansion(archive)
        entries = [entry for entry in archive.infolist() if not (entry.is_dir() or _is_finders(entry))]
        if entries and all(entry.flag_bits & _ENCRYPTED for entry in entries):
            raise password_protected()
        for entry in entries:
            name = _name(entry)
            if cause := _cause_to_skip(entry, name):
                unread.setdefault(cause, []).append(name)
                continue
            try:
                members.append(_unpacked(file, archive, entry, name))
            except (BadZipFile, zlib.error, EOFError, NotImplementedError):
                unread.setdefault("as damaged, or packed in a rare way", []).append(name)
            file.made_progress()
    warnings = tuple(f"Not read, {cause}: {name_some(names)}." for cause, names in unread.items())
    return Document("", warnings=warnings, members=tuple(members))


def _is_finders(entry: ZipInfo) -> bool:
    return entry.filename.startswith("__MACOSX/") or entry.filename.endswith(".DS_Store")


def _name(entry: ZipInfo) -> str:
    """macOS and many Linux programs write UTF-8 without saying so."""
    if entry.flag_bits & _NAMED_IN_UTF8:
        return entry.filename
    try:
        return entry.filename.encode("cp437").decode()
    except UnicodeError:
        return entry.filename


def _cause_to_skip(entry: ZipInfo, name: str) -> str | None:
    if entry.flag_bits & _ENCRYPTED:
        return "for their password"
    steps = [step for step in name.split("/") if step.strip(".")]
    if any(step[0] == "." or is_generated(step) for step in steps):
        return "as hidden or made by a program"
    return "as links" if stat.S_ISLNK(entry.external_attr >> 16) else None


def _unpacked(file: File, archive: ZipFile, entry: ZipInfo, name: str) -> Member:
    if not is_supported(name):
        return Member(name, 0)
    path = file.new_path()
    with archive.open(entry) as content, path.open("wb") as copy:
        shutil.copyfileobj(content, copy)
    return Member(name, entry.file_size, str(path))
