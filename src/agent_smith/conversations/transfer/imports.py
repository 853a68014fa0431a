"""The latest imports, so that a page that was reloaded can still learn how its own went."""

from collections import deque
from dataclasses import dataclass
from typing import IO

from agent_smith.conversations.store import Conversations
from agent_smith.conversations.transfer.importer import ImportReport, import_conversations
from agent_smith.errors import SmithError

_KEPT = 200


@dataclass(slots=True)
class ImportProgress:
    read: int  # conversations so far
    report: ImportReport | None
    error: str | None


class RecentImports:
    def __init__(self, conversations: Conversations) -> None:
        self._conversations = conversations
        self._latest: deque[tuple[tuple[str, str], ImportProgress]] = deque(maxlen=_KEPT)

    def run(self, profile: str, import_id: str, stream: IO[bytes]) -> ImportReport:
        progress = ImportProgress(0, None, None)
        self._latest.append(((profile, import_id), progress))

        def count(so_far: ImportReport) -> None:
            progress.read = so_far.total

        try:
            progress.report = import_conversations(self._conversations, profile, stream, count)
        except Exception as error:
            known = isinstance(error, SmithError)
            progress.error = str(error) if known else "It failed inside agent-smith. The log has the details."
            raise
        return progress.report

    def find(self, profile: str, import_id: str) -> ImportProgress | None:
        return dict(self._latest.copy()).get((profile, import_id))
