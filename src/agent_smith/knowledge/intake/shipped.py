"""Copies the corpora inside the package into the store, and follows upgrades of the package."""

import hashlib
from dataclasses import replace
from pathlib import Path

from agent_smith.knowledge.chunking import split
from agent_smith.knowledge.collections import CollectionRow, CollectionStore
from agent_smith.knowledge.documents import SHIPPED, Documents, NewDocument
from agent_smith.knowledge.intake.versions import current_version, is_outdated
from agent_smith.readers import Document

CORPORA = Path(__file__).parent.parent / "corpora"


def install(store: CollectionStore, documents: Documents) -> None:
    """A collection of the user's with the same name is left alone."""
    corpora = {folder.name: files for folder in CORPORA.glob("*") if (files := sorted(folder.glob("*.md")))}
    shared = {collection.name: collection for collection in store.of_all_profiles() if collection.shared}
    for name, collection in shared.items():
        if collection.shipped and name not in corpora:
            store.delete(collection)
    for name, files in corpora.items():
        collection = shared.get(name) or store.ensure_shipped(name)
        if collection.shipped:
            _update(documents, collection, files)


def _update(documents: Documents, collection: CollectionRow, files: list[Path]) -> None:
    known = {row.name: row for row in documents.summaries(collection)}
    changed = []
    for file in files:
        if file.name == "sources.md":  # credits: they match many questions and answer none
            continue
        text = file.read_text("utf-8")
        digest = hashlib.sha256(text.encode()).hexdigest()
        row = known.pop(file.name, None)
        if row is None or row.digest != digest or is_outdated(row):
            new = NewDocument(SHIPPED, file.name, digest, document=Document(text), passages=split(text))
            changed.append(replace(new, reader_version=current_version(file.name)))
    documents.remove(collection, [row.id for row in known.values()])
    if changed:
        documents.save(collection, changed)
