"""Copies the corpora inside the package into the store, and follows upgrades of the package."""

import hashlib
from pathlib import Path

from agent_smith.knowledge.chunking import split
from agent_smith.knowledge.collections import CollectionRow, CollectionStore
from agent_smith.knowledge.documents import SHIPPED, Documents, NewDocument
from agent_smith.readers import Document

CORPORA = Path(__file__).parent.parent / "corpora"


def install(store: CollectionStore, documents: Documents) -> None:
    """A collection of the user's with the same name is left alone."""
    corpora = {folder.name: files for folder in CORPORA.glob("*") if (files := sorted(folder.glob("*.md")))}
    entries = {entry.name: entry for entry in store.entries() if not entry.owner}
    for name, entry in entries.items():
        if entry.shipped and name not in corpora:
            store.delete(entry)
    for name, files in corpora.items():
        entry = entries.get(name) or store.ensure(name, shipped=True)
        if entry.shipped:
            _update(documents, entry, files)


def _update(documents: Documents, entry: CollectionRow, files: list[Path]) -> None:
    known = {row.source: row for row in documents.summaries(entry)}
    drafts = []
    for file in files:
        if file.name == "sources.md":  # credits: they match many questions and answer none
            continue
        text = file.read_text("utf-8")
        digest = hashlib.sha256(text.encode()).hexdigest()
        row = known.pop(file.name, None)
        if row is None or row.digest != digest:
            drafts.append(
                NewDocument(SHIPPED, file.name, digest, document=Document(text), passages=split(text))
            )
    documents.remove(entry, [row.id for row in known.values()])
    if drafts:
        documents.save(entry, drafts)
