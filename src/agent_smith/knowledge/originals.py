"""The real page of a PDF that a document was read from."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from sqlalchemy import Row

from agent_smith.errors import NotFoundError
from agent_smith.knowledge.collections import CollectionRow
from agent_smith.knowledge.documents import PASSWORDS_BLANKED
from agent_smith.knowledge.intake.sync import Syncer, digest_of
from agent_smith.readers.document import PagePicture
from agent_smith.text.secrets.files import KEY_LEFT_OUT


def page_of(syncer: Syncer, collection: CollectionRow, source: str, page: int, passage: str) -> PagePicture:
    extracted = syncer.documents.text(collection, source)
    row = next(iter(syncer.documents.summaries(collection, [source])), None)
    outermost = syncer.documents.summary(row.container_id) if row and row.container_id else row
    if row is None or outermost is None or row.error or not extracted.page_starts:
        raise _not_shown("It has no pages.")
    if PASSWORDS_BLANKED in row.warnings or KEY_LEFT_OUT in extracted.text:
        raise _not_shown("Its pages are not shown, because passwords or keys were left out of it.")
    inner = row.name.removeprefix(f"{outermost.source}/") if row.container_id else ""
    with (
        _file_of(syncer, collection, outermost) as path,
        syncer.reader.part_named(path, outermost.name, inner) as original,
    ):
        # Another file in its place has not been checked for secrets. An upload cannot change.
        if (row.container_id or not row.original) and digest_of(original) != row.digest:
            raise _not_shown("The file has changed or moved since it was read.")
        return syncer.reader.draw_page(original, page, passage)


def _file_of(syncer: Syncer, collection: CollectionRow, row: Row[Any]) -> AbstractContextManager[Path]:
    if row.original:
        return syncer.uploads.as_file(row.original)
    for folder in syncer.store.folders(collection):
        if str(folder.id) == row.origin:
            return nullcontext(folder.path if folder.path.is_file() else folder.path / str(row.name))
    raise _not_shown("The original was not kept. Upload it again to see its pages.")


def _not_shown(why: str) -> NotFoundError:
    return NotFoundError(why, code="original_not_found")
