"""A folder under docs/rag becomes the collection of its name."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from agent_smith.errors import InvalidRequestError
from agent_smith.knowledge.collections import CollectionStore
from agent_smith.knowledge.documents import Documents


def register(store: CollectionStore, documents: Documents, bases: Sequence[Path]) -> bool:
    """Notes the folders that came and went. True if one went."""
    folders = store.folders()
    for base in bases:
        for path in _subfolders(base / "docs" / "rag") - {folder.path for folder in folders}:
            # A hidden folder is no collection, and an empty one must not displace a shipped corpus.
            with suppress(InvalidRequestError, OSError):
                if any(path.iterdir()):
                    store.add_folder(store.ensure(path.name), path, dropped=True)
    deleted = False
    for folder in folders:
        # While docs/rag itself is missing, its disk may only be unmounted.
        if folder.dropped and os.path.isdir(folder.path.parent) and not os.path.lexists(folder.path):  # noqa: PTH112
            store.remove_folder(folder)
            for collection in store.of_all_profiles():
                if (
                    collection.id == folder.collection_id
                    and not store.folders(collection)
                    and not documents.summaries(collection)
                ):
                    store.delete(collection)
            deleted = True
    return deleted


def _subfolders(parent: Path) -> set[Path]:
    try:
        return {path for path in parent.iterdir() if path.is_dir()}
    except OSError:
        return set()
