"""What a parser is given, and what it gives back."""

import secrets
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby
from pathlib import Path, PurePath
from typing import NamedTuple

from agent_smith.errors import SmithError


class UnreadableError(SmithError):
    """The message leaves the file's name to the caller, who knows how the user refers to it."""

    status = 422
    code = "damaged"


def password_protected() -> UnreadableError:
    return UnreadableError(
        "The file is password-protected. Save a copy without the password, and add that.",
        code="password_protected",
    )


def only_pictures() -> UnreadableError:
    return UnreadableError(
        "The file holds only pictures, no text. Save it as PDF, whose pages can be read by OCR.",
        code="no_text_layer",
    )


@dataclass(frozen=True, slots=True)
class File:
    path: Path
    name: str  # tells the format; an upload's path does not
    scratch: Path  # a folder, not made yet, that is deleted once the file and its members are read
    made_progress: Callable[[], None] = lambda: None  # restarts the time limit

    @property
    def suffix(self) -> str:
        return PurePath(self.name).suffix.lower()

    def new_path(self, suffix: str = "") -> Path:
        self.scratch.mkdir(mode=0o700, exist_ok=True)
        return self.scratch / f"{secrets.token_hex(8)}{suffix}"

    def member(self, name: str, content: bytes) -> "Member":
        path = self.new_path()
        path.write_bytes(content)
        return Member(name, len(content), str(path))


class Member(NamedTuple):
    """A file inside another: unpacked to `path`, or else lying in the other from `start`."""

    name: str
    size: int
    path: str = ""
    start: int = 0


@dataclass(frozen=True, slots=True)
class Document:
    text: str  # markdown
    page_starts: tuple[int, ...] = ()  # where each page or slide begins in `text`
    warnings: tuple[str, ...] = ()  # what was not read
    members: tuple[Member, ...] = ()
    message_id: str = ""  # of a mail
    replies_to: str = ""

    @classmethod
    def of_pages(cls, pages: Iterable[str], warnings: Iterable[str] = ()) -> "Document":
        texts = [f"{page}\n\n" if page else "" for page in pages]
        starts = tuple(accumulate(map(len, texts), initial=0))[:-1]
        return cls("".join(texts), starts, tuple(warnings))


@dataclass(frozen=True, slots=True)
class PagePicture:
    page: int
    pages: int
    picture: str  # a data: address
    highlights: list[list[float]]  # left, top, width and height, as shares of the picture's


def name_some(names: Sequence[str], most: int = 20) -> str:
    rest = f", and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def name_pages(noun: str, numbers: Sequence[int]) -> str:
    """Such as "pages 2, 5-9"."""
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda at: at[1] - at[0])]
    spans = ", ".join(str(run[0]) if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs)
    return f"{noun}{'s' if len(numbers) > 1 else ''} {spans}"
