"""Every file that a question may draw on, for answers that must be complete. No search index is used."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import PurePosixPath

from sqlalchemy import func, select

from agent_smith.knowledge.collections import CollectionRow
from agent_smith.knowledge.documents import in_batches, passage_key
from agent_smith.messages import Attachment, Source
from agent_smith.store.database import Database
from agent_smith.store.tables.knowledge import documents, passages
from agent_smith.text.dates import WrittenDate, written_dates

_OPENING = 400  # characters, which hold a file's title and front matter
_STATED_DATE = re.compile(r"^(?:date|created) *[:=](.*)|\A# (.*)", re.MULTILINE | re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class ListedFile:
    collection: str | None  # None for an attachment
    path: str
    key: int  # the document's id, or the attachment's place
    changed: datetime | None = None  # for an upload, when it was uploaded
    unread: bool = False  # it failed, or still waits
    only_holds_files: bool = False  # as an archive or a mailbox does; those files are listed too

    @property
    def folder(self) -> str:
        return self.path.rpartition("/")[0]

    @property
    def stem(self) -> str:
        return PurePosixPath(self.path).stem

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.path).suffix.lower()


class Inventory:
    def __init__(
        self, database: Database, rows: Sequence[CollectionRow], attachments: Sequence[Attachment] = ()
    ) -> None:
        self.collections = list(rows)
        self.files = [ListedFile(None, file.name, at) for at, file in enumerate(attachments)]
        self._database, self._attachments = database, attachments
        column = documents.c
        query = select(
            *column["source", "id", "signature", "error", "waiting", "container_id", "passage_count"]
        )
        with database.read() as connection:
            for row in rows:
                found = connection.execute(
                    query.filter_by(collection_id=row.id).order_by(column.source)
                ).all()
                times = {one.id: _modified(one.signature) for one in found}
                containers = {one.container_id for one in found}
                for path, key, _, error, waiting, container, passage_count in found:
                    changed, unread = times.get(container or key), bool(error or waiting)
                    only_holds_files = key in containers and not (passage_count or unread)
                    self.files.append(ListedFile(row.name, path, key, changed, unread, only_holds_files))

    def texts(
        self, files: Sequence[ListedFile], length: int | None = None
    ) -> Iterator[tuple[ListedFile, str]]:
        """In the order given, whole or up to `length` characters. A file that has gone has no text."""
        text = func.substr(documents.c.text, 1, length) if length else documents.c.text
        for batch in in_batches(files, 500 if length else 50):
            ids = [file.key for file in batch if file.collection]
            with self._database.read() as connection:
                query = select(documents.c.id, text).where(documents.c.id.in_(ids))
                stored = dict(connection.execute(query).all())
            for file in batch:
                attached = not file.collection
                yield (
                    file,
                    self._attachments[file.key].text[:length] if attached else stored.get(file.key, ""),
                )

    def source(self, file: ListedFile, text: str, at: int = 0) -> Source:
        """Cites `text`, which begins at that place in the file."""
        if not file.collection:
            return Source("docs", f"{file.path}@{at}", file.path, "", text)
        query = select(*passages.c["digest", "heading", "page"]).filter_by(document_id=file.key)
        with self._database.read() as connection:
            row = connection.execute(
                query.where(passages.c.end > at).order_by(passages.c.id).limit(1)
            ).first()
        digest, heading, page = row or ("", "", None)
        return Source(
            "docs", passage_key(file.key, digest), file.path, heading, text, 0, file.collection, page
        )

    def days(self, files: Sequence[ListedFile]) -> dict[ListedFile, set[date]]:
        """The day that each is about, by its path, its front matter or its title. 03-04-2026 may be two."""
        written = {file: _days_in(file.path) for file in files}
        for file, opening in self.texts([file for file in files if not written[file]], _OPENING):
            written[file] = _days_in(" ; ".join(map("".join, _STATED_DATE.findall(opening))))
        # One name such as 25-03-2026 shows in which order its whole folder has day and month.
        orders: dict[str, Counter[bool]] = defaultdict(Counter)
        for file, found in written.items():
            if len(found) == 1 and (found[0].day or 0) > 12:
                numbers = [int(number) for number in re.findall(r"(?<!\d)\d\d?(?!\d)", file.stem)[:2]]
                orders[file.folder].update([numbers[0] == found[0].day] if len(numbers) == 2 else [])
        days: dict[ListedFile, set[date]] = defaultdict(set)
        for file, found in written.items():
            if len(found) == 2 and found[0].span == found[1].span and len(orders[file.folder]) == 1:
                found = found[:1] if orders[file.folder][True] else found[1:]
            for one in found:
                with suppress(ValueError):
                    days[file].add(date(one.year or 0, one.month or 0, one.day or 0))
        return days


def _days_in(text: str) -> list[WrittenDate]:
    return [written for written in written_dates(text) if written.day and written.year]


def _modified(signature: str) -> datetime | None:
    """A signature is a file's device, size, time of change and time of status change."""
    with suppress(IndexError, ValueError, OverflowError, OSError):
        return datetime.fromtimestamp(int(signature.split(":")[2]) / 1e9)
    return None
