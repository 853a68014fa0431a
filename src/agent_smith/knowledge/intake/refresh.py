"""For a process that follows no folders: reads changed and outdated files again, before they are cited."""

from collections.abc import Sequence
from contextlib import suppress

from filelock import Timeout

from agent_smith.knowledge.collections import CollectionRow, FolderRow
from agent_smith.knowledge.documents import UPLOAD
from agent_smith.knowledge.intake.sync import Syncer, is_available
from agent_smith.knowledge.intake.versions import is_outdated
from agent_smith.knowledge.intake.walk import signature_of
from agent_smith.knowledge.records import StoppedError
from agent_smith.messages import Source
from agent_smith.providers.embedders.base import EmbedderError
from agent_smith.providers.embedders.loader import EmbedderLoader


def refresh(
    syncer: Syncer, loader: EmbedderLoader, rows: Sequence[CollectionRow], sources: Sequence[Source]
) -> bool:
    """True if one of the sources' files had changed or gone."""
    refreshed = False
    for row in rows:
        labels = {source.source for source in sources if source.collection == row.name}
        if not labels or row.shipped or row.paused or not (changed := _changed(syncer, row, labels)):
            continue
        # A question waits neither for another process's sync nor for an embedder that is down.
        with suppress(Timeout, StoppedError, EmbedderError):
            report = syncer.sync(row, only=changed)
            refreshed |= bool(report.read or report.removed)
            if report.read and (embedder := loader.usable()):
                syncer.indexes.of(row).fill_step(syncer.store.current(row.id).revision, embedder)
    return refreshed


def _changed(syncer: Syncer, collection: CollectionRow, labels: set[str]) -> set[int]:
    folders = {str(folder.id): folder for folder in syncer.store.folders(collection) if is_available(folder)}
    cited = syncer.documents.summaries(collection, labels)
    files = [syncer.documents.summary(row.container_id) if row.container_id else row for row in cited]
    return {
        row.id
        for row in filter(None, files)
        # A question does not wait for a whole mailbox to be read again, unless that has changed.
        if (row in cited and row.origin in (UPLOAD, *folders) and is_outdated(row))
        or (row.origin in folders and _signature_now(folders[row.origin], row.name) != row.signature)
    }


def _signature_now(folder: FolderRow, name: str) -> str | None:
    try:
        return signature_of((folder.path if folder.path.is_file() else folder.path / name).stat())
    except OSError:
        return None
