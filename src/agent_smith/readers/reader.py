"""Reads files in child processes, so that a parser's hang, crash or memory stays out of this one."""

import secrets
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path

from agent_smith.readers import blocks
from agent_smith.readers.document import Document, File, PagePicture, UnreadableError
from agent_smith.readers.formats import format_of
from agent_smith.readers.limits import MAX_TEXT_BYTES, STALL_SECONDS, check_size
from agent_smith.readers.members import MemberWalk, Part, WantedMember
from agent_smith.readers.pool import WorkerPool


class Reader:
    """Thread-safe. Child processes start on first need, and leave when idle."""

    def __init__(self, stall_seconds: float = STALL_SECONDS) -> None:
        self._workers = WorkerPool(stall_seconds)

    def read(self, path: Path, name: str | None = None) -> Document:
        """As one text, with any files inside it. Raises UnreadableError, whose `code` names the cause."""
        with self.parts(path, name or path.name) as parts:
            whole = next(parts)
            if whole.error:
                raise whole.error
            texts, warnings, size = [whole.document.text], list(whole.document.warnings), 0
            for part in parts:
                problems = [part.error] if part.error else part.document.warnings
                warnings += [f"{part.name}: {problem}" for problem in problems]
                if part.document.text.strip():
                    texts += [blocks.heading(1, part.name), blocks.demoted(part.document.text)]
                    check_size(size := size + len(texts[-1]), MAX_TEXT_BYTES, "The file's text")
        return Document(blocks.join(texts), whole.document.page_starts, tuple(warnings))

    @contextmanager
    def parts(
        self, path: Path, name: str, wanted: WantedMember = lambda *_: True
    ) -> Iterator[Iterator[Part]]:
        """The file itself, and then the wanted files inside it, one at a time."""
        with closing(MemberWalk(self._parse, _opened, wanted).parts(path, name)) as parts:
            yield parts

    def part_named(self, path: Path, name: str, inner: str) -> AbstractContextManager[Path]:
        return MemberWalk(self._parse, _opened).found(path, name, inner)

    def draw_page(self, path: Path, page: int, passage: str) -> PagePicture:
        """Of a PDF, with the places of the passage's words."""
        with _opened(path, "original.pdf") as file:
            return PagePicture(**self._workers.ask(file, {"number": page, "passage": passage}))

    def close(self) -> None:
        """Ends the child processes. A read under way fails with the code `cancelled`."""
        self._workers.close()

    def _parse(self, file: File) -> Document:
        try:
            status = file.path.stat()
            if not stat.S_ISREG(status.st_mode):
                raise UnreadableError("This is not a regular file.", code="unsupported_format")
            check_size(status.st_size, format_of(file).max_bytes, "The file")
            return self._workers.parse(file)
        except OSError as error:
            raise UnreadableError(
                f"The file cannot be opened: {error.strerror}.", code="inaccessible"
            ) from error


@contextmanager
def _opened(path: Path, name: str) -> Iterator[File]:
    scratch = Path(tempfile.gettempdir(), f"agent-smith-{secrets.token_hex(12)}")
    try:
        yield File(path, name, scratch)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
