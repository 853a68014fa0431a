"""For each question of an API client, by digest: whether it was sent to the web, and touched own material."""

import os
from collections.abc import Collection
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Protocol

from agent_smith.store.folder import PRIVATE_TURNS

_MARKS = {(False, False): b"-", (True, False): b"+", (False, True): b"!", (True, True): b"*"}
_ENTRIES = 100_000  # in each of the two files


class AskedQuestions(Protocol):
    digest_size: int  # bytes

    def has_gaps(self) -> bool:
        """Whether a question that is not found may have been asked all the same."""

    def note(self, digest: bytes, sent: bool, own: bool) -> None: ...

    def find(self, digests: Collection[bytes]) -> dict[bytes, tuple[bool, bool]]: ...


class AskedQuestionFiles:
    """Beside the SQLite file, so that an answer waits for no writer. A digest's last entry counts."""

    digest_size = 5

    def __init__(self, folder: Path) -> None:
        self._newer, self._older = folder / PRIVATE_TURNS, folder / f"{PRIVATE_TURNS}.old"
        self._gap_mark = folder / f"{PRIVATE_TURNS}.gaps"

    def has_gaps(self) -> bool:
        return self._gap_mark.exists()

    def mark_gaps(self) -> None:
        self._gap_mark.touch(mode=0o600)

    def note(self, digest: bytes, sent: bool, own: bool) -> None:
        with open(self._newer, "ab", opener=partial(os.open, mode=0o600)) as file:
            file.write(digest + _MARKS[sent, own])
            full = file.tell() > _ENTRIES * (self.digest_size + 1)
        if full:
            self._newer.replace(self._older)

    def find(self, digests: Collection[bytes]) -> dict[bytes, tuple[bool, bool]]:
        log = b""
        for path in (self._older, self._newer):
            with suppress(FileNotFoundError):
                log += path.read_bytes()
        last = {
            digest: max((log.rfind(digest + mark), facts) for facts, mark in _MARKS.items())
            for digest in digests
        }
        return {digest: facts for digest, (at, facts) in last.items() if at >= 0}
