"""Goes through the files inside an archive, a mailbox or a mail, and the files inside those."""

import hashlib
import re
from collections import Counter
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from posixpath import splitext

from agent_smith.readers import limits
from agent_smith.readers.document import Document, File, Member, UnreadableError, name_some
from agent_smith.readers.formats import is_supported

# It is given a member's name and digest, and the members done and in all of the outermost file.
# If it returns False, the member is skipped with all that is inside it.
WantedMember = Callable[[str, str, int, int], bool]

_UNPRINTABLE = re.compile(r"[\x00-\x1f\ud800-\udfff]")
_MAX_GROWTH = 10  # beyond the limit on one archive, a file may unpack to this many times its size
_LEAST_COST = limits.MAX_UNPACKED_BYTES // (2 * limits.MAX_ARCHIVE_MEMBERS)  # so that empty files count


@dataclass(frozen=True, slots=True)
class Part:
    name: str  # its path inside the outermost file, whose own is empty
    path: Path  # has its bytes, until the next part is taken
    digest: str = ""
    document: Document = field(default_factory=lambda: Document(""))
    error: UnreadableError | None = None
    has_members: bool = False


@dataclass(slots=True)
class MemberWalk:
    parse: Callable[[File], Document]
    opened: Callable[[Path, str], AbstractContextManager[File]]
    wanted: WantedMember = lambda *_: True
    _allowance: int = limits.MAX_UNPACKED_BYTES  # what may still be unpacked
    _progress: tuple[int, int] = (0, 0)

    def parts(self, path: Path, name: str) -> Generator[Part, None, None]:
        yield from self._parts(Part("", path), name, 1)

    @contextmanager
    def found(self, path: Path, name: str, inner: str) -> Iterator[Path]:
        """The bytes of the part that is named `inner`."""
        if not inner:
            yield path
            return
        with self.opened(path, name) as file:
            for member in _with_distinct_names(self.parse(file).members):
                if f"{inner}/".startswith(f"{member.name}/"):
                    rest = inner.removeprefix(member.name).lstrip("/")
                    with self.found(_bytes_of(file, member), member.name.rpartition("/")[2], rest) as found:
                        yield found
                    return
        raise UnreadableError(f"{name} no longer holds {inner}.", code="inaccessible")

    def _parts(self, part: Part, name: str, depth: int) -> Iterator[Part]:
        with self.opened(part.path, name) as file:
            try:
                if depth > limits.MAX_NESTED_FILES:
                    raise UnreadableError("It lies inside too many other files.", code="too_deep")
                document = self.parse(file)
                if document.members:
                    self._allowance += _MAX_GROWTH * part.path.stat().st_size if depth == 1 else 0
                    self._charge(document.members)
            except UnreadableError as error:
                if error.code == "cancelled":
                    raise
                yield replace(part, error=error)
                return
            members = list(_with_distinct_names(document.members))
            warnings = document.warnings
            if others := [member.name for member in members if not is_supported(member.name)]:
                warnings += (f"Not read, for their format: {name_some(others)}.",)
            yield replace(
                part, document=replace(document, warnings=warnings, members=()), has_members=bool(members)
            )
            for done, member in enumerate(members):
                self._progress = (done, len(members)) if depth == 1 else self._progress
                if is_supported(member.name):
                    yield from self._member(part, file, member, depth + 1)

    def _member(self, outer: Part, file: File, member: Member, depth: int) -> Iterator[Part]:
        name = f"{outer.name}/{member.name}".lstrip("/")
        digest = hashlib.sha256()
        for piece in _content(file, member):
            digest.update(piece)
        if self.wanted(name, digest.hexdigest(), *self._progress):
            part = Part(name, _bytes_of(file, member), digest.hexdigest())
            yield from self._parts(part, member.name.rpartition("/")[2], depth)
            part.path.unlink()

    def _charge(self, members: tuple[Member, ...]) -> None:
        self._allowance -= sum(max(member.size, _LEAST_COST) for member in members if member.path)
        if self._allowance < 0:
            raise UnreadableError(
                "The archives in this file unpack to too much. Unpack them, and add the folder.",
                code="too_large",
            )


def _with_distinct_names(members: tuple[Member, ...]) -> Iterator[Member]:
    """A name is only ever a label, never a path on disk."""
    taken = Counter[str]()
    for member in members:
        steps = _UNPRINTABLE.sub(" ", member.name).replace("\\", "/").split("/")
        name = given = "/".join(step for step in steps if step.strip(". "))[-500:] or "unnamed"
        stem, suffix = splitext(name)
        while taken[name]:
            taken[given] += 1
            name = f"{stem} ({taken[given]}){suffix}"
        taken[name] = 1
        yield member._replace(name=name)


def _bytes_of(file: File, member: Member) -> Path:
    if member.path:
        return Path(member.path)
    path = file.new_path()
    with path.open("wb") as copy:
        copy.writelines(_content(file, member))
    return path


def _content(file: File, member: Member) -> Iterator[bytes]:
    left = member.size
    with Path(member.path or file.path).open("rb") as stream:
        stream.seek(member.start)
        while left and (piece := stream.read(min(left, limits.MB))):
            left -= len(piece)
            yield piece
