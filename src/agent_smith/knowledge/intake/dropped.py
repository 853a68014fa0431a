"""A folder under docs/rag becomes the collection of its name."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from agent_smith.errors import InvalidRequestError
from agent_smith.knowledge.collections import CollectionStore
from agent_smith.knowledge.documents import Documents


def adopt(store: CollectionStore, documents: Documents, homes: Sequence[Path]) -> bool:
    """Notes the folders that came and went. True if one went."""
    roots = store.roots()
    for home in homes:
        for folder in _folders(home / "docs" / "rag") - {root.path for root in roots}:
            # A hidden folder is no collection, and an empty one must not displace a shipped corpus.
            with suppress(InvalidRequestError, OSError):
                if any(folder.iterdir()):
                    store.add_root(store.ensure(folder.name), folder, dropped=True)
    deleted = False
    for root in roots:
        # While docs/rag itself is missing, its disk may only be unmounted.
        if root.dropped and os.path.isdir(root.path.parent) and not os.path.lexists(root.path):  # noqa: PTH112
            store.remove_root(root)
            for entry in store.entries():
                if (
                    entry.id == root.collection_id
                    and not store.roots(entry)
                    and not documents.summaries(entry)
                ):
                    store.delete(entry)
            deleted = True
    return deleted


def _folders(parent: Path) -> set[Path]:
    try:
        return {path for path in parent.iterdir() if path.is_dir()}
    except OSError:
        return set()
