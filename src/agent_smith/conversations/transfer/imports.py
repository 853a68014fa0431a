"""The latest imports, so that a page that was reloaded can still learn how its own went."""

import time
from dataclasses import dataclass, replace
from typing import IO

from agent_smith.conversations.store import Conversations
from agent_smith.conversations.transfer.importer import ImportReport, import_conversations
from agent_smith.errors import SmithError
from agent_smith.store.replicas import Replicas, ShortLived

_KEPT, _SECONDS = 200, 86_400
_NOTE_EVERY = 0.25  # seconds


@dataclass(frozen=True, slots=True)
class ImportProgress:
    read: int  # conversations so far
    report: ImportReport | None
    error: str | None


class RecentImports:
    def __init__(self, conversations: Conversations, replicas: Replicas) -> None:
        self._conversations = conversations
        self._replicas = replicas
        self._latest: ShortLived[ImportProgress] = replicas.short_lived(
            "imports", ImportProgress, _KEPT, _SECONDS
        )
        self._running: set[str] = set()

    def run(self, profile: str, import_id: str, stream: IO[bytes]) -> ImportReport:
        key, progress, noted_at = _key(profile, import_id), ImportProgress(0, None, None), 0.0

        def count(so_far: ImportReport) -> None:
            nonlocal progress, noted_at
            progress = replace(progress, read=so_far.total)
            if time.monotonic() > noted_at + _NOTE_EVERY:
                self._latest.put({key: progress})
                noted_at = time.monotonic()

        self._running.add(key)
        try:
            self._replicas.claim(key)
            self._latest.put({key: progress})
            report = import_conversations(self._conversations, profile, stream, count)
            progress = replace(progress, report=report)
        except Exception as error:
            known = isinstance(error, SmithError)
            said = str(error) if known else "It failed inside agent-smith. The log has the details."
            progress = replace(progress, error=said)
            raise
        finally:
            self._latest.put({key: progress})
            self._replicas.release(key)
            self._running.discard(key)
        return report

    def find(self, profile: str, import_id: str) -> ImportProgress | None:
        key = _key(profile, import_id)
        was_running = self._is_running(key)
        progress = self._latest.get([key]).get(key)
        if progress and not (progress.report or progress.error or was_running or self._is_running(key)):
            return replace(progress, error="Its server stopped. Import the file again to add the rest.")
        return progress

    def _is_running(self, key: str) -> bool:
        return key in self._running or bool(self._replicas.claimed_elsewhere([key]))


def _key(profile: str, import_id: str) -> str:
    return f"import {profile!r} {import_id}"
