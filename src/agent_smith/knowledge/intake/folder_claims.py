"""Of the replicas that can see a folder, one follows it. Another takes over when that one stops."""

from collections.abc import Sequence

from agent_smith.knowledge.collections import FolderRow
from agent_smith.knowledge.intake.sync import has_files
from agent_smith.store.replicas import Replicas


class FolderClaims:
    def __init__(self, replicas: Replicas) -> None:
        self._replicas = replicas
        self._ours: set[str] = set()
        self._once_ours: set[str] = set()
        self._theirs: set[str] = set()

    def update(self, folders: Sequence[FolderRow]) -> None:
        """An empty folder is not claimed: it may be a mount point that only another replica has filled."""
        if self._replicas.possible:
            ours = {_name(one) for one in folders if has_files(one) and self._replicas.claim(_name(one))}
            for name in self._ours - ours:
                self._replicas.release(name)
            self._theirs = self._replicas.claimed_elsewhere({_name(one) for one in folders} - ours)
            self._ours = ours
            self._once_ours |= ours

    def is_followed_elsewhere(self, folder: FolderRow) -> bool:
        return _name(folder) in self._theirs

    def may_scan(self, folder: FolderRow) -> bool:
        """For a server. A folder that was added since the last update waits for the next."""
        return (
            not self._replicas.possible
            or _name(folder) in self._ours
            or not (self.is_followed_elsewhere(folder) or has_files(folder))
        )

    def would_notice_deletion(self, folder: FolderRow) -> bool:
        """To a replica that never had it, every folder looks deleted."""
        was_ours = _name(folder) in self._once_ours and not self.is_followed_elsewhere(folder)
        return was_ours or not self._replicas.possible


def is_claimed(replicas: Replicas, folder: FolderRow) -> bool:
    return bool(replicas.claimed_elsewhere([_name(folder)]))


def _name(folder: FolderRow) -> str:
    return f"folder {folder.id} of {folder.collection_id}"
