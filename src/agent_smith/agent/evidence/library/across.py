"""A list of all things of a kind and their details, where each thing has a file of its own."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from statistics import median

from agent_smith.agent.evidence.base import Evidence, Inquiry
from agent_smith.agent.evidence.library.details import details, stated
from agent_smith.agent.evidence.library.listing import (
    MOST_ROWS,
    FileListing,
    FileRow,
    cannot_list,
    listing_source,
    numbers_of,
)
from agent_smith.agent.evidence.library.lists import unread_note
from agent_smith.agent.evidence.library.selection import FileSelection
from agent_smith.agent.evidence.room import first_that_fit
from agent_smith.knowledge.inventory import ListedFile
from agent_smith.knowledge.phrases import Phrase, folded, shortened
from agent_smith.messages import Source
from agent_smith.providers.embedders.base import Embedder
from agent_smith.question.frames import other_words
from agent_smith.text.tokens import tokens_in
from agent_smith.text.writing import quotation

_FEWEST = 4  # files; the search finds fewer by itself
_MOST_COUNTED = 200  # mentions in one file
_RECORD = 3000  # characters of a short file
_WHOLE_FILE = 1200  # tokens
_SHORT = 600  # characters of a file that a remote model is given whole
_EVERY = re.compile(r"\b(?:all|every|each)\b")
_EVERY_FILE = re.compile(r"\b(?:all|every|each)(?: of)?(?: the| my)? (?:file|document|note)s?\b")
_WHERE = re.compile(r"\b(?:in|from|at)(?: the)? $")
_TITLE = re.compile(r"^(?:#{1,2}|name:|title:|subject:) (.+)", re.MULTILINE | re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class _Wanted:
    things: Phrase | None  # None: every file
    details: list[Phrase]
    places: list[Phrase]  # as in "the suppliers in Portugal"


def across_files(selection: FileSelection, inquiry: Inquiry, embedder: Embedder | None) -> Evidence:
    wanted = _read(selection.rest)
    if wanted.things is None:
        files = selection.files if wanted.details else []
        return _tabulated(selection, files, wanted, inquiry, embedder) if len(files) > 1 else Evidence()
    files, mentions = _series(selection, wanted.things, wanted.details)
    # If one file mentions them far more often than the others do, they are listed in it.
    counts = sorted(mentions.values()) or [0]
    if counts[-1] > 6 * max(median(counts), 2):
        return _from_one_file(selection, mentions, wanted.things, inquiry)
    if len(files) < _FEWEST:
        return _with_coverage(Evidence(), mentions, wanted.things)
    return _tabulated(selection, files, wanted, inquiry, embedder)


def _read(text: str) -> _Wanted:
    """Neighbouring words form a phrase. What stands before it, such as "all" or "in", tells its role."""
    groups, end = list[tuple[str, str]](), 0
    for word in other_words(text, "list"):
        start = text.find(word, end)
        gap, end = text[end:start], start + len(word)
        if groups and not gap.strip():
            groups[-1] = (groups[-1][0], f"{groups[-1][1]} {word}")
        else:
            groups.append((gap, word))
    marked = [group for group in groups if _EVERY.search(_EVERY_FILE.sub("", group[0]))]
    things = (marked or ([] if _EVERY_FILE.search(text) else groups))[:1]
    others = [group for group in groups if group not in things]
    places = [group for group in others if _WHERE.search(group[0]) and not re.search(r"\d", group[1])]
    return _Wanted(
        Phrase(things[0][1]) if things else None,
        [Phrase(group[1]) for group in others if group not in places],
        [Phrase(words) for _, words in places],
    )


def _series(
    selection: FileSelection, things: Phrase, wanted: Sequence[Phrase]
) -> tuple[list[ListedFile], Counter[ListedFile]]:
    """The files that seem to be about one such thing each, and how often any file has the word."""
    mentions, sure, likely = Counter[ListedFile](), set[ListedFile](), set[ListedFile]()
    for file, text in selection.inventory.texts(selection.files):
        plain, short = folded(text), len(text) <= _RECORD
        if count := len(list(islice(things.places(plain), _MOST_COUNTED))):
            mentions[file] = count
        detailed = bool(wanted) and all(one.is_in_folded(plain) for one in wanted)
        labelled = detailed and all((said := stated(one, text)) and said.labelled for one in wanted)
        # A long text has many words by chance, so it needs more signs than a short one.
        signs = bool(count) + detailed + labelled + short
        if signs >= 3 or things.is_in(f"{file.path} {_title(file, text)}"):
            sure.add(file)
        elif count and signs == 2:
            likely.add(file)
    # If nearly all of a folder's files are of the kind, so are those that lack the word.
    sizes = Counter((file.collection, file.folder) for file in selection.files)
    alike = Counter((file.collection, file.folder) for file in sure | likely)
    whole = {folder for folder, count in alike.items() if count >= _FEWEST and 4 * count >= 3 * sizes[folder]}
    files = [
        file
        for file in selection.files
        if file in sure or ((file.collection, file.folder) in whole and (file.folder or file in mentions))
    ]
    return selection.files if selection.place and len(files) < _FEWEST and wanted else files, mentions


def _from_one_file(
    selection: FileSelection, mentions: Counter[ListedFile], things: Phrase, inquiry: Inquiry
) -> Evidence:
    """The search would send only a passage or two of it."""
    ((file, text),) = selection.inventory.texts([mentions.most_common(1)[0][0]])
    evidence = Evidence()
    if tokens_in(text) <= min(inquiry.room // 2, _WHOLE_FILE):
        source = selection.inventory.source(file, text)
        evidence = Evidence([source], confidence="medium", own_material=True, replaces=frozenset([file.path]))
    return _with_coverage(evidence, mentions, things)


def _with_coverage(evidence: Evidence, mentions: Counter[ListedFile], things: Phrase) -> Evidence:
    places = {(file.collection, file.path) for file in mentions}

    def coverage(_answer: str, sent: Sequence[Source]) -> str:
        used = len(places & {(source.collection, source.source) for source in sent})
        if used in (0, len(places)):
            return ""
        return (
            f"This rests on {used} of the {len(places):,} files that mention “{quotation(things.text)}”. "
            f"Left out: {len(places) - used:,}."
        )

    return replace(evidence, addendum=coverage)


def _tabulated(
    selection: FileSelection,
    files: Sequence[ListedFile],
    wanted: _Wanted,
    inquiry: Inquiry,
    embedder: Embedder | None,
) -> Evidence:
    inventory, asked = selection.inventory, [*wanted.details, *wanted.places]
    said = [f"are about “{quotation(wanted.things.text)}”"] if wanted.things else ["were read"]
    files = [file for file in files if not file.unread]
    for place in wanted.places:
        if there := [file for file, text in inventory.texts(files) if place.is_in(text)]:
            files = there
            said.append(f"mention “{quotation(place.text)}”")
    texts = dict(inventory.texts(files[:MOST_ROWS]))
    rows = _rows(selection, texts, wanted.things, asked, embedder)
    headline = f"{len(files):,} of {selection.counted()}{selection.place} {' and '.join(said)}."
    listing = FileListing(
        f"{headline} This is what each says:",
        [*rows, *map(FileRow, files[MOST_ROWS:])],
        unread_note(selection),
        (*(quotation(one.text).capitalize() if one else "Title" for one in (wanted.things, *asked)), "File"),
    )
    quoted = [row.source for row in rows if row.source]
    summary, room = listing_source(headline.replace("`", "")), inquiry.room * 9 // 10
    sources = first_that_fit([summary, *quoted], room)
    if inquiry.model.remote and all(len(text) <= _SHORT for text in texts.values()):
        whole = [
            summary,
            *(replace(one, text=text) for one, text in zip(quoted, texts.values(), strict=True)),
        ]
        sources = whole if first_that_fit(whole, room) == whole else sources
    evidence = Evidence(sources, confidence="high", own_material=True, suffices=True)
    if cannot_list(inquiry):
        return replace(evidence, reply=listing.markdown(numbers_of(sources)))
    if unseen := len(files) + 1 - len(sources):
        evidence.confidence = "medium"
        evidence.guidance = [f"You see {len(sources) - 1} of these files. The other {unseen} did not fit."]
    return replace(evidence, addendum=lambda answer, sent: _left_out(listing, answer, sent))


def _rows(
    selection: FileSelection,
    texts: Mapping[ListedFile, str],
    things: Phrase | None,
    asked: Sequence[Phrase],
    embedder: Embedder | None,
) -> list[FileRow]:
    columns, rows = [details(phrase, texts, embedder) for phrase in asked], []
    for file, text in texts.items():
        title, found = _title(file, text), [column.get(file) for column in columns]
        name = things and stated(things, text)
        name = name if name and name.labelled and "\n" not in name.text else None  # as in "Vessel: Tern"
        quoted = list(filter(None, [name, *found]))
        said = "\n".join(dict.fromkeys(one.text for one in quoted)) or title
        source = selection.inventory.source(file, said, quoted[-1].at if quoted else 0)
        cells = (name.value if name else title, *(one.value if one else "(not found)" for one in found))
        rows.append(FileRow(file, cells, replace(source, heading=title)))
    return rows


def _left_out(listing: FileListing, answer: str, sent: Sequence[Source]) -> str:
    """The rows of the things that the answer does not name. It need not repeat words that all names have."""
    said, names = folded(answer), [row.cells[0].split() for row in listing.rows if row.cells]
    common = set.intersection(*map(set, names)) if names else set()

    def is_named(name: str) -> bool:
        own = " ".join(word for word in name.split() if word not in common)
        return Phrase(own if re.search(r"[^\W\d]{3}", own) else name, exact=True).is_in_folded(said)

    left = [row for row in listing.rows if not (row.cells and is_named(row.cells[0]))]
    total = len(listing.rows)
    if not left:
        return "\n\n".join([f"This covers all {total:,} files on the subject.", *listing.notes])
    lead = f"The answer above leaves out {len(left):,} of the {total:,} files. They say:"
    return replace(listing, headline=lead, rows=left).markdown(numbers_of(sent))


def _title(file: ListedFile, text: str) -> str:
    heading = _TITLE.search(text[:_SHORT])
    return shortened(heading[1].strip(), 100) if heading else file.stem
