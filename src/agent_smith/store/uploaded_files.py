"""The bytes of uploaded files, each under a random name."""

import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, Protocol


class UploadedFiles(Protocol):
    def save(self, name: str, content: BinaryIO) -> None:
        """On disk when it returns: it may be the only copy."""

    def as_file(self, name: str) -> AbstractContextManager[Path]:
        """For reading. Its time of change is that of the upload. No file is there if it was discarded."""

    def discard(self, names: Collection[str]) -> None: ...

    def saved_before(self, moment: float) -> set[str]: ...


class UploadFolder:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def save(self, name: str, content: BinaryIO) -> None:
        self._folder.mkdir(exist_ok=True)
        with (self._folder / name).open("wb") as file:
            shutil.copyfileobj(content, file)
            file.flush()
            os.fsync(file.fileno())

    @contextmanager
    def as_file(self, name: str) -> Iterator[Path]:
        yield self._folder / name

    def discard(self, names: Collection[str]) -> None:
        for name in names:
            with suppress(OSError):  # gone already, or on Windows still open
                (self._folder / name).unlink()

    def saved_before(self, moment: float) -> set[str]:
        names = set()
        for path in self._folder.glob("*"):
            with suppress(FileNotFoundError):
                if path.stat().st_mtime < moment:
                    names.add(path.name)
        return names
