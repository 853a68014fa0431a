"""The folders that a model may read, and a way to open what is in them that no symlink can redirect."""

import os
import re
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from agent_smith.text.secrets import is_secret_name
from agent_smith.tools.base import ToolError
from agent_smith.tools.documents import MAX_BYTES

# Hidden files are where programs keep tokens and histories, under ever new names. These are known not to.
_HARMLESS_HIDDEN = re.compile(
    r"\.(?:github|gitlab-ci.*|circleci|ci|git(?:attributes|keep)|\w*ignore|editorconfig|htaccess|nvmrc|flake8"
    r"|(?:eslint|prettier|babel|stylelint|pylint|coverage|browserslist)rc.*|\w+-versions?|clang-\w+"
    r"|(?:pre-commit-config|readthedocs|rubocop|golangci|ruff|php-cs-fixer).*)"
)
_SECRET = "That may hold secrets, as keys, credentials and most hidden files do, so it is never read."
_DATA = "That is agent-smith's own data folder, which is never read."


@dataclass(frozen=True, slots=True)
class FolderEntry:
    name: str
    is_folder: bool
    is_link: bool


class Workspace:
    def __init__(self, roots: Sequence[Path], data_dir: Path) -> None:
        self.roots = roots
        self._data_dir = data_dir.resolve()

    def locate(self, name: str) -> Path:
        """A relative name is looked for in each root in turn."""
        if "\0" in name:
            raise ToolError("A path cannot hold a NUL character.")
        written = [Path(os.path.normpath(root / os.path.expanduser(name))) for root in self.roots]  # noqa: PTH111
        return next((path for path in written if os.path.lexists(path)), written[0])

    def read(self, path: Path) -> bytes | list[FolderEntry]:
        """A file's bytes, or a folder's entries."""
        real = Path(os.path.realpath(path))
        if refusal := self._refusal(real) or (self._root_of(path) and self._refusal(path)):
            raise ToolError(refusal)
        try:
            if os.open not in os.supports_dir_fd:
                return self._read_and_verify(real)
            with self._opened(real) as descriptor:
                if stat.S_ISDIR(os.fstat(descriptor).st_mode):
                    return self._entries(descriptor, real)
                return _content(descriptor)
        except FileNotFoundError:
            raise ToolError("There is no such file. Give a folder as `path` to see what is in it.") from None
        except OSError as error:
            raise ToolError(f"It cannot be read: {error.strerror}.") from None

    def _root_of(self, real: Path) -> Path | None:
        return max((root for root in self.roots if real.is_relative_to(root)), default=None)

    def _refusal(self, real: Path) -> str | None:
        root = self._root_of(real)
        if root is None:
            return f"That is outside the workspace ({', '.join(map(str, self.roots))})."
        if real.is_relative_to(self._data_dir):
            return _DATA
        return _SECRET if any(map(_may_be_secret, real.relative_to(root).parts)) else None

    @contextmanager
    def _opened(self, real: Path) -> Iterator[int]:
        """Goes down from the root one name at a time, following no link: one met now was swapped in."""
        root = self._root_of(real) or real
        # Without O_NONBLOCK, opening a named pipe would wait for a writer.
        flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY
        data_dir = self._data_dir.stat()
        descriptor = os.open(root, flags)
        try:
            for name in real.relative_to(root).parts:
                parent, descriptor = descriptor, os.open(name, flags, dir_fd=descriptor)
                os.close(parent)
                if os.path.samestat(os.fstat(descriptor), data_dir):  # as spelt in another case, say
                    raise ToolError(_DATA)
            yield descriptor
        finally:
            os.close(descriptor)

    def _read_and_verify(self, real: Path) -> bytes | list[FolderEntry]:
        """Windows opens by whole path only. It does not let the folders above an open file be renamed."""
        if real.is_dir():
            entries = self._entries(real, real)
            if real.resolve() == real:
                return entries
        else:
            with real.open("rb") as file:
                if real.resolve() == real and os.path.samestat(os.fstat(file.fileno()), real.lstat()):
                    return _content(file.fileno())
        raise ToolError("It was replaced while it was being opened.")

    def _entries(self, folder: int | Path, real: Path) -> list[FolderEntry]:
        with os.scandir(folder) as found:
            entries = [
                FolderEntry(one.name, one.is_dir(follow_symlinks=False), one.is_symlink()) for one in found
            ]
        allowed = (entry for entry in entries if not self._refusal(real / entry.name))
        return sorted(allowed, key=lambda entry: (not entry.is_folder, entry.name.casefold()))


def _may_be_secret(name: str) -> bool:
    name = name.partition(":")[0] or name  # on Windows, `a.pem::$DATA` is `a.pem`
    return is_secret_name(name.rstrip("~. ")) or (name[0] == "." and not _HARMLESS_HIDDEN.fullmatch(name))


def _content(descriptor: int) -> bytes:
    status = os.fstat(descriptor)
    if not stat.S_ISREG(status.st_mode):
        raise ToolError("That is neither a regular file nor a folder.")
    if status.st_size > MAX_BYTES:
        raise ToolError(f"The file is larger than {MAX_BYTES // 2**20} MB, the most that can be read.")
    with open(descriptor, "rb", closefd=False) as file:
        return file.read(MAX_BYTES)
