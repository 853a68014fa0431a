"""Which files there are, which have changed, and which mention something."""

import re
from collections import Counter
from collections.abc import Callable, Sequence, Sized
from datetime import date, datetime, timedelta

from agent_smith.agent.evidence.library.listing import MOST_ROWS, FileListing, FileRow
from agent_smith.agent.evidence.library.selection import FileSelection
from agent_smith.knowledge.inventory import ListedFile
from agent_smith.knowledge.phrases import Phrase, folded
from agent_smith.question.periods import Period
from agent_smith.readers.document import name_some
from agent_smith.text.dates import spelt
from agent_smith.text.terms import terms
from agent_smith.text.writing import code_span, quotation

_MOST_FOLDERS = 30
_MOST_RECENT = _MOST_NAMED = 10
_MOST_CITED = 20
_QUOTES = "\"“”„«»「」`'‘’"


def all_files(selection: FileSelection) -> FileListing:
    files, inventory = selection.files, selection.inventory
    places = Counter(file.collection for file in files)
    where = selection.place
    if not where and len(places) == 1:
        (name,) = places
        where = f" in the collection {code_span(name)}" if name else " attached to this conversation"
    elif not where and places:
        parts = (
            f"{count:,} {f'in {code_span(name)}' if name else 'attached'}" for name, count in places.items()
        )
        where = f": {', '.join(parts)}"
    notes = [folder_counts(files)]
    shipped = [row.name for row in inventory.collections if row.shipped and row.name not in places]
    if shipped and not (selection.place or selection.file_type):
        notes.append(f"Not counted: the built-in collections {', '.join(map(code_span, shipped))}.")
    rows = [FileRow(file, ("not read",) if file.unread else ()) for file in files]
    headline = f"There {'is' if len(files) == 1 else 'are'} {selection.counted()}{where}."
    return FileListing(headline, rows, list(filter(None, notes)))


def folder_counts(files: Sequence[ListedFile]) -> str:
    """For the first level at which the files' folders differ."""
    paths = [file.path.split("/")[:-1] for file in files]
    depth = next((at for at, steps in enumerate(zip(*paths, strict=False)) if len(set(steps)) > 1), None)
    depth = min(map(len, paths), default=0) if depth is None else depth
    counts = Counter("/".join(steps[: depth + 1]) for steps in paths if len(steps) > depth)
    shown = [f"{code_span(name)} ({count:,})" for name, count in counts.most_common(_MOST_FOLDERS)]
    more = f" and {len(counts) - len(shown):,} more" if len(counts) > len(shown) else ""
    return f"Folders: {', '.join(shown)}{more}." if shown else ""


def changed_files(selection: FileSelection, period: Period | None) -> FileListing:
    times = {file: file.changed for file in selection.files if file.changed}
    newest = sorted(times, key=lambda file: times[file], reverse=True)
    of_all = f"{selection.counted()}{selection.place}"
    notes = []
    if period is None:
        found = newest[:_MOST_RECENT]
        headline = f"Of {of_all}, these {len(found)} changed last."
    else:
        found = [file for file in newest if times[file].date() in period]
        headline = f"{_count(found)} of {of_all} changed {period}."
        # Only a file's last change is known.
        if later := [file for file in newest if times[file].date() > period.last]:
            headline += f" {len(later):,} changed after that, and may have changed then too."
            if period.days > 1 and date.today() - period.last <= timedelta(weeks=1):
                found = later + found
        elif not found and newest:
            headline += f" The last change was on {spelt(times[newest[0]].date())}."
    if undated := len(selection.files) - len(times):
        notes.append(f"It is not known when {selection.counted(undated)} changed.")
    if found:
        notes.append("Earlier versions and deleted files are not kept, so they cannot be compared.")
    return FileListing(headline, [FileRow(file, (_when(times[file]),)) for file in found], notes)


def _count(items: Sized) -> str:
    return f"{len(items):,}" if len(items) else "None"


def _when(time: datetime) -> str:
    return f"{time:%a} {spelt(time.date())}, {time:%H:%M}"


def mentioning(selection: FileSelection, subject: str, *, negated: bool = False) -> FileListing:
    """The files that have the subject as a phrase. If none has, those that have all of its words."""
    if neither := re.fullmatch("neither (.+) nor (.+)", subject):
        subject, negated = " or ".join(neither.groups()), True
    exact = subject[0] in _QUOTES
    subject = subject.strip(_QUOTES) if exact else re.sub(r"^(?:the|an?|my|our) |[.!]$", "", subject)
    either = [subject] if exact else re.split(r",? or ", subject)
    rows = _rows_with(selection, [Phrase(one, exact=exact) for one in either], any)
    what = " or ".join(f"“{quotation(one)}”" for one in either)
    words = [word for word in re.split(r"[\s,]+", subject) if terms(word)]
    if len(words) > 1 and len(either) == 1 and not exact and (not rows or " and " in subject):
        rows = _rows_with(selection, list(map(Phrase, words)), all)
        what = " and ".join(f"“{quotation(word)}”" for word in words) if rows else what
    verb = "mention" if len(rows) > 1 else "mentions"
    if negated:
        found = {row.file for row in rows}
        rows = [FileRow(file) for file in selection.files if not (file in found or file.unread)]
        verb = "do not mention" if len(rows) > 1 else "does not mention" if rows else "fails to mention"
    headline = f"{_count(rows)} of {selection.counted()}{selection.place} {verb} {what}."
    return FileListing(headline, rows, unread_note(selection))


def unread_note(selection: FileSelection) -> list[str]:
    unread = [code_span(file.path) for file in selection.files if file.unread]
    names = name_some(unread, _MOST_NAMED)
    return [f"Not read, and so not searched: {selection.counted(len(unread))} ({names})."] if unread else []


def _rows_with(
    selection: FileSelection, phrases: Sequence[Phrase], enough: Callable[[list[bool]], bool]
) -> list[FileRow]:
    inventory, rows = selection.inventory, list[FileRow]()
    for file, text in inventory.texts(selection.files):
        plain = folded(f"{text}\n\n\n{file.stem}")
        there = [phrase.is_in_folded(plain) for phrase in phrases]
        if not enough(there):
            continue
        if len(rows) >= MOST_ROWS:
            rows.append(FileRow(file))
            continue
        at, quote = next(phrases[there.index(True)].sentences(text), (0, ""))
        source = inventory.source(file, quote, at) if quote and len(rows) < _MOST_CITED else None
        rows.append(FileRow(file, (quote or "in its name",) if len(rows) < _MOST_CITED else (), source))
    return rows
