"""What the library tells its callers."""

from dataclasses import dataclass
from typing import Literal

from agent_smith.errors import ConflictError
from agent_smith.messages import Progress


class StoppedError(ConflictError):
    def __init__(self) -> None:
        super().__init__("The work was cancelled. What was done is kept.", code="cancelled")


@dataclass(frozen=True, slots=True)
class Folder:
    id: int
    path: str
    dropped: bool  # found under docs/rag
    available: bool


@dataclass(frozen=True, slots=True)
class Collection:
    name: str
    shipped: bool
    shared: bool  # otherwise, once there are access keys, only one profile sees it
    enabled: bool
    paused: bool
    embedder_id: str  # empty while it has no vectors
    dim: int
    chunks: int
    embedded: int
    files: int
    failed: int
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
    removable: bool  # a file in a synced folder would only come back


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
