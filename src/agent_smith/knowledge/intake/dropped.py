"""A folder under docs/rag becomes the collection of its name."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from agent_smith.errors import InvalidRequestError
from agent_smith.knowledge.collections import CollectionStore, FolderRow
from agent_smith.knowledge.documents import Documents


def add_new(store: CollectionStore, owners: Mapping[Path, str]) -> None:
    """`owners` has each place that may hold a docs/rag, with the owner of what is found there."""
    for base, owner in owners.items():
        if not (found := _subfolders(base / "docs" / "rag")):
            continue
        theirs = store.seen_by(owner)
        readable = {row.id for row in store.of_all_profiles() if row.shared or row.owner == owner}
        for path in found - {folder.path for folder in store.folders() if folder.collection_id in readable}:
            # A hidden folder is no collection, and an empty one must not displace a shipped corpus.
            with suppress(InvalidRequestError, OSError):
                if any(path.iterdir()):
                    store.add_folder(theirs.ensure(path.name, own=True), path, dropped=True)


def remove_deleted(
    store: CollectionStore, documents: Documents, would_notice: Callable[[FolderRow], bool]
) -> bool:
    """True if there was one. While docs/rag itself is missing, its disk may only be unmounted."""
    deleted = [
        folder
        for folder in filter(would_notice, store.folders())
        if folder.dropped and not os.path.lexists(folder.path)
        if os.path.isdir(folder.path.parent) or _has_moved(folder, store, documents)  # noqa: PTH112
    ]
    for folder in deleted:
        store.remove_folder(folder)
        for row in store.of_all_profiles():
            if row.id == folder.collection_id and not (store.folders(row) or documents.summaries(row)):
                store.delete(row)
    return bool(deleted)


def _has_moved(missing: FolderRow, store: CollectionStore, documents: Documents) -> bool:
    """As with its data folder or project: another docs/rag of the collection has files of its names."""
    return any(
        os.path.lexists(other.path / file.name)
        for row in store.of_all_profiles()
        if row.id == missing.collection_id
        for other in store.folders(row)
        if other.dropped and other.id != missing.id
        for file in documents.summaries(row)
        if file.origin == str(missing.id)
    )


def _subfolders(parent: Path) -> set[Path]:
    try:
        return {path for path in parent.iterdir() if path.is_dir()}
    except OSError:
        return set()
