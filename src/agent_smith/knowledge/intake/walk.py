"""Lists the files of a folder that are worth indexing, and safe to."""

import os
import re
import stat
import sys
from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agent_smith.knowledge.records import SkipReason
from agent_smith.readers.formats import is_generated, is_picture, is_supported
from agent_smith.readers.text import decode
from agent_smith.text.secrets import is_secret_name

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

Rules = list[tuple[str, "GitIgnoreSpec"]]  # each .gitignore with its folder's path, outermost first


@dataclass(slots=True)
class FolderListing:
    files: dict[str, tuple[Path, str]] = field(default_factory=dict)  # by name: path and signature
    skipped: dict[str, SkipReason] = field(default_factory=dict)  # a subfolder counts as one
    closed: dict[str, str] = field(default_factory=dict)  # folders that could not be listed, and why
    empty: dict[str, int] = field(default_factory=dict)  # empty folders, with their device


def printable(name: str) -> str:
    """A file's name may hold bytes that are no text."""
    return name.encode(errors="backslashreplace").decode()


def walk(root: Path, data_dir: Path, included: Container[str] = ()) -> FolderListing:
    """Links are not followed: they could lead anywhere."""
    listing = FolderListing()
    if root.is_file():
        listing.files[printable(root.name)] = root, signature_of(root.stat())
        return listing
    pending = [(root, "", _inherited_rules(root))]
    while pending:
        folder, prefix, rules = pending.pop()
        try:
            with os.scandir(folder) as scan:
                entries = sorted(scan, key=lambda entry: entry.name)
            if not entries:
                listing.empty[prefix] = folder.stat().st_dev
            rules = [*rules, *_rules_in(folder)]
        except OSError as error:
            listing.closed[prefix] = error.strerror or str(error)
            continue
        for entry in entries:
            is_folder = entry.is_dir(follow_symlinks=False)
            name = prefix + printable(entry.name) + "/" * is_folder
            is_included = name in included and not entry.is_symlink()
            if not is_included and (reason := _reason_to_skip(entry, is_folder, rules, data_dir)):
                listing.skipped[name] = reason
            elif is_folder:
                pending.append((Path(entry), name, rules))
            else:
                with suppress(FileNotFoundError):  # on Windows, the entry's own `stat` has no device
                    listing.files[name] = Path(entry), signature_of(Path(entry).stat())
    return listing


def _reason_to_skip(
    entry: os.DirEntry[str], is_folder: bool, rules: Rules, data_dir: Path
) -> SkipReason | None:
    if is_secret_name(entry.name):
        return "secret"
    if entry.name[0] == ".":
        return "hidden"
    if is_generated(entry.name) or (is_folder and Path(entry) == data_dir):
        return "generated"
    if _ignored(entry.path + os.sep * is_folder, rules):
        return "ignored"
    if entry.is_symlink() or (is_folder and _is_junction(entry)):
        return "link"
    if is_folder or (entry.is_file() and is_supported(entry.name)):
        return None
    return "picture" if is_picture(entry.name) else "unsupported"


def _is_junction(entry: os.DirEntry[str]) -> bool:
    """Windows's other kind of link to a folder. `DirEntry.is_junction` needs Python 3.12."""
    if sys.platform == "win32":
        return entry.stat(follow_symlinks=False).st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT
    return False


def signature_of(status: os.stat_result) -> str:
    return f"{status.st_dev}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def _ignored(path: str, rules: Rules) -> bool:
    verdicts = (spec.check_file(path.removeprefix(base)).include for base, spec in reversed(rules))
    return next((verdict for verdict in verdicts if verdict is not None), False)


def _rules_in(folder: Path) -> Rules:
    file = folder / ".gitignore"
    if not file.is_file():
        return []
    from pathspec import GitIgnoreSpec  # slow to import

    patterns: list[Any] = []
    for line in decode(file.read_bytes()).splitlines():
        with suppress(ValueError, re.error):  # Git passes over a malformed line, and pathspec refuses it
            patterns += GitIgnoreSpec.from_lines([line]).patterns
    return [(str(folder).removesuffix(os.sep) + os.sep, GitIgnoreSpec(patterns))]


def _inherited_rules(root: Path) -> Rules:
    """Those of the repository around the folder, unless they ignore the very folder that was asked for."""
    above = [root, *root.parents]
    top = next((depth for depth, folder in enumerate(above) if (folder / ".git").exists()), 0)
    rules = [rule for folder in above[top:0:-1] for rule in _rules_in(folder)]
    return [] if _ignored(f"{root}{os.sep}", rules) else rules
