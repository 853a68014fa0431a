"""Threads that repeat a step every second, or when woken, and outlive its failures."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from agent_smith.errors import NotFoundError, StoreError, StoreUnreachableError
from agent_smith.knowledge.records import StoppedError

_log = logging.getLogger(__name__)
TICK = 1.0  # seconds between looks at what other processes did
_REST, _LONGEST_REST = 100, 10.0  # with thousands of collections: times as long as a look takes; seconds
_AFTER_FAILURE = 10.0
_HEAD_START = 0.3  # for the server to start listening, unless something is asked of us first


class Repeated:
    def __init__(self, step: Callable[[], None], stop: threading.Event) -> None:
        self._step, self._stop = step, stop
        self._woken = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive()

    def start(self) -> None:
        self._thread.start()

    def wake(self) -> None:
        self._woken.set()

    def close(self) -> None:
        """The stop event must be set. A download or a slow embedder is left behind, not waited for."""
        self.wake()
        if self.is_running:
            self._thread.join(2)

    def _run(self) -> None:
        self._woken.wait(_HEAD_START)
        costs = deque([0.0], maxlen=3)  # the least of them is that of finding nothing to do
        while not self._stop.is_set():
            self._woken.clear()
            start = time.thread_time()
            attempt(self._step, self._stop)
            costs.append(time.thread_time() - start)
            self._woken.wait(min(max(TICK, _REST * min(costs)), _LONGEST_REST))


def attempt(step: Callable[[], None], stop: threading.Event) -> bool:
    """False if it failed. It then returns only when it is time to try again."""
    try:
        with suppress(StoppedError, NotFoundError):  # cancelled, or deleted meanwhile
            step()
    except StoreUnreachableError:  # logged where it is first noticed
        stop.wait(TICK)
    except Exception as error:  # noqa: BLE001 - a full disk must not end syncing for good
        if not stop.is_set():
            explained = isinstance(error, StoreError | OSError)
            _log.error("Indexing failed, and will be tried again: %s", error, exc_info=not explained)
            stop.wait(_AFTER_FAILURE)
    else:
        return True
    return False
