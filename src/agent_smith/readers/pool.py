"""The child processes that run parsers, seen from the parent. worker.py is the other end."""

import json
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import Any

from agent_smith.readers.document import Document, File, Member, UnreadableError

MAX_WORKERS = 3  # so that an attachment need not wait behind a long scan
IDLE_SECONDS = 20.0
_WATCHDOG_EXIT = 1


class _Worker:
    def __init__(self, stall_seconds: float) -> None:
        self._stall_seconds = stall_seconds
        self.retirement: threading.Timer | None = None
        # -P: a json.py in the user's working directory must not be imported.
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.worker", str(stall_seconds)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )

    def ask(self, file: File, page_request: dict[str, Any] | None) -> dict[str, Any]:
        assert self.process.stdin and self.process.stdout
        started = time.monotonic()
        with suppress(OSError):  # a dead child shows as a missing reply
            request = [str(file.path.absolute()), file.name, str(file.scratch), page_request]
            self.process.stdin.write(json.dumps(request).encode() + b"\n")
            self.process.stdin.flush()
        line = self.process.stdout.readline()
        if line.endswith(b"\n"):
            reply: dict[str, Any] = json.loads(line)
            return reply
        if self.process.wait() == _WATCHDOG_EXIT and time.monotonic() - started >= self._stall_seconds:
            message = f"The parser made no progress for {self._stall_seconds:g} seconds and was stopped."
            return {"code": "timeout", "error": f"{message} Split the file, or save it again."}
        return {
            "code": "crashed",
            "error": "The parser crashed or ran out of memory. Split the file, or save it again.",
        }

    def stop(self) -> None:
        self.process.kill()
        with suppress(OSError), self.process:  # closes the pipes and waits
            pass


class WorkerPool:
    def __init__(self, stall_seconds: float) -> None:
        self._stall_seconds = stall_seconds
        self._slots = threading.Semaphore(MAX_WORKERS)
        self._lock = threading.Lock()
        self._idle: list[_Worker] = []
        self._busy: set[_Worker] = set()
        self._closed = False

    def parse(self, file: File) -> Document:
        reply = self.ask(file)
        reply["members"] = tuple(Member(*member) for member in reply["members"])
        reply |= {key: tuple(reply[key]) for key in ("page_starts", "warnings")}
        return Document(**reply)

    def ask(self, file: File, page_request: dict[str, Any] | None = None) -> dict[str, Any]:
        """The file's document, or the picture of one of its pages."""
        with self._slots:
            worker = self._take()
            try:
                reply = worker.ask(file, page_request)
            except BaseException:
                worker.stop()  # its late reply would answer the next request
                raise
            finally:
                self._put_back(worker)
        if "error" in reply:
            self._refuse_if_closed()
            raise UnreadableError(reply["error"], code=reply["code"])
        return reply

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for worker in self._busy:
                worker.process.kill()  # the thread that waits on it cleans up
            while self._idle:
                self._wake().stop()

    def _refuse_if_closed(self) -> None:
        if self._closed:
            raise UnreadableError("Reading was cancelled.", code="cancelled")

    def _take(self) -> _Worker:
        with self._lock:
            self._refuse_if_closed()
            while self._idle and self._idle[-1].process.poll() is not None:
                self._wake().stop()
            worker = self._wake() if self._idle else _Worker(self._stall_seconds)
            self._busy.add(worker)
            return worker

    def _wake(self) -> _Worker:
        worker = self._idle.pop()
        assert worker.retirement
        worker.retirement.cancel()
        return worker

    def _put_back(self, worker: _Worker) -> None:
        with self._lock:
            self._busy.remove(worker)
            if self._closed or worker.process.poll() is not None:
                worker.stop()
                return
            self._idle.append(worker)
            worker.retirement = threading.Timer(IDLE_SECONDS, self._retire, [worker])
            worker.retirement.daemon = True
            worker.retirement.start()

    def _retire(self, worker: _Worker) -> None:
        with self._lock:
            if worker in self._idle:
                self._idle.remove(worker)
                worker.stop()
