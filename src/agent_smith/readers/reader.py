"""Reads files in child processes, so that a parser's hang, crash or memory stays out of this one."""

import stat
from pathlib import Path

from agent_smith.readers.document import Document, File, UnreadableError
from agent_smith.readers.formats import format_of
from agent_smith.readers.limits import STALL_SECONDS, check_size
from agent_smith.readers.pool import WorkerPool


class Reader:
    """Thread-safe. Child processes start on first need, and leave when idle."""

    def __init__(self, stall_seconds: float = STALL_SECONDS) -> None:
        self._workers = WorkerPool(stall_seconds)

    def read(self, path: Path, name: str | None = None) -> Document:
        """Raises UnreadableError, whose `code` names the cause. An empty file has empty text."""
        file = File(path, name or path.name)
        kind = format_of(file)
        try:
            status = path.stat()
            if not stat.S_ISREG(status.st_mode):
                raise UnreadableError("This is not a regular file.", code="unsupported_format")
            check_size(status.st_size, kind.max_bytes, "The file")
            return self._workers.parse(file)
        except OSError as error:
            raise UnreadableError(
                f"The file cannot be opened: {error.strerror}.", code="inaccessible"
            ) from error

    def close(self) -> None:
        """Ends the child processes. A read under way fails with the code `cancelled`."""
        self._workers.close()
