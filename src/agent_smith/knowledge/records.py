"""What the library tells its callers."""

from dataclasses import dataclass
from typing import Literal

from agent_smith.errors import ConflictError
from agent_smith.messages import Progress

SkipReason = Literal["secret", "unsupported", "picture", "link", "ignored", "hidden", "generated"]


class StoppedError(ConflictError):
    def __init__(self) -> None:
        super().__init__("Indexing was stopped. What was done is kept.", code="cancelled")


@dataclass(frozen=True, slots=True)
class Folder:
    id: int
    path: str
    dropped: bool  # found under docs/rag
    available: bool


@dataclass(frozen=True, slots=True)
class Collection:
    id: str  # a later collection of the same name has another
    revision: int  # rises whenever its files change
    name: str
    shipped: bool
    shared: bool  # otherwise only one profile sees it
    enabled: bool
    paused: bool
    embedder_id: str  # empty while it has no vectors
    dim: int
    chunks: int
    embedded: int
    files: int
    failed: int
    waiting: int  # uploads that are not read yet
    skipped: int
    unreachable: int  # folders, whose files are searched as they were last read
    folders: tuple[Folder, ...]
    progress: Progress | None  # None when there is nothing to wait for


@dataclass(frozen=True, slots=True)
class FileStatus:
    id: int
    source: str
    status: Literal["waiting", "ready", "partial", "failed"]
    chunks: int
    error: str | None
    warnings: tuple[str, ...]
    removable: bool  # a file in a synced folder or an archive would only come back
    secret: Literal["left_out", "included"] | None  # for one that looks as if it holds passwords or keys
    url: str | None  # where it was fetched from


@dataclass(frozen=True, slots=True)
class SkippedFile:
    name: str  # its path in the folder; that of a subfolder ends with a slash
    reason: SkipReason
    folder: str
    folder_id: int


@dataclass(frozen=True, slots=True)
class StoredUpload:
    name: str
    source: str  # differs from the name if another file has that
    earlier: str | None  # the upload of the same name that was kept, and that `replace` would replace


@dataclass(frozen=True, slots=True)
class Place:
    start: int  # in code points
    end: int
    page: int | None


@dataclass(frozen=True, slots=True)
class ExtractedText:
    source: str
    text: str  # markdown
    page_starts: tuple[int, ...]
    passage: Place | None  # None if none was asked for, or the file no longer has it
