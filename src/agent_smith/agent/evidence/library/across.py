"""A list of all things of a kind and their details, where each thing has a file of its own."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from statistics import median

from agent_smith.agent.evidence.base import Evidence, Inquiry
from agent_smith.agent.evidence.library.listing import (
    MOST_ROWS,
    FileListing,
    FileRow,
    cannot_list,
    listing_source,
    literal,
    numbers_of,
    within,
)
from agent_smith.agent.evidence.library.lists import unread_note
from agent_smith.agent.evidence.library.selection import FileSelection
from agent_smith.knowledge.inventory import ListedFile
from agent_smith.knowledge.phrases import Phrase, folded, shortened
from agent_smith.messages import Source
from agent_smith.providers.embedders.base import Embedder
from agent_smith.question.frames import other_words
from agent_smith.text.sentences import sentence_spans
from agent_smith.text.tokens import tokens_in

_FEWEST = 4  # files; the search finds fewer by itself
_SHORT = 300  # characters of a file that a model is given whole, if there is room
_WHOLE_FILE = 1200  # tokens
_MOST_EMBEDDED = 600  # sentences, a few seconds' work
_NOT_FOUND = "(not found)"
_EVERY = re.compile(r"\b(?:all|every|each)\b")
_NARROWS = re.compile(r"\b(?:in|from|at|on|that|which|who|whose|where|without|under|over)\b")
_TITLE = re.compile(r"^#{1,2} (.+)", re.MULTILINE)
_Quote = tuple[int, str]  # with its place in the file


@dataclass(frozen=True, slots=True)
class _Request:
    things: Phrase
    details: list[Phrase]  # wanted of each
    conditions: list[Phrase]  # "in Portugal"


def across_files(selection: FileSelection, inquiry: Inquiry, embedder: Embedder | None) -> Evidence:
    if not (asked := _read(inquiry.question.typed, selection)):
        return Evidence()
    counts, found = Counter[ListedFile](), list[ListedFile]()
    series = Counter[str]()  # by folder, the files that seem to be about one such thing each
    for file, text in selection.inventory.texts(selection.files):
        plain, title = folded(text), _title(file, text)
        counts[file] = len(list(islice(asked.things.places(plain), 200)))
        named = bool(selection.place and not asked.things.is_in(selection.rest)) or asked.things.is_in(
            f"{file.path} {title}"
        )
        detailed = bool(asked.details) and all(_has(detail, plain) for detail in asked.details)
        if named or counts[file] or (detailed and len(asked.details) > 1):
            found.append(file)
            series[file.folder] += named or detailed
    sizes = Counter(file.folder for file in selection.files)
    for folder, count in Counter(file.folder for file in found).items():
        series[folder] = count if 4 * count >= 3 * sizes[folder] else series[folder]
    mentions = sorted((+counts).values()) or [0]
    one_file_has_them = mentions[-1] > 6 * max(median(mentions), 2)
    if series.total() < _FEWEST or one_file_has_them:
        evidence = _left_to_the_search(found, asked.things)
        if one_file_has_them:  # the search would send only a passage or two of it
            ((file, text),) = selection.inventory.texts([counts.most_common(1)[0][0]])
            if tokens_in(text) <= min(inquiry.room // 2, _WHOLE_FILE):
                evidence.needed, evidence.replaces = (
                    [selection.inventory.source(file, text)],
                    frozenset([file.path]),
                )
                evidence.confidence, evidence.own_material = "medium", True
        return evidence
    # A file that lacks the word is still one of them if nearly all of its folder's have it.
    chosen = {
        *found,
        *(
            file
            for file in selection.files
            if 5 * series[file.folder] >= 4 * sizes[file.folder] and file.folder
        ),
    }
    return _tabulated(
        selection,
        [file for file in selection.files if file in chosen and not file.unread],
        asked,
        inquiry,
        embedder,
    )


def _read(text: str, selection: FileSelection) -> _Request | None:
    """Words that stand side by side name one thing. The words between say what it is for."""
    text, groups, end = text.lower(), list[tuple[str, str]](), 0
    for word in other_words(text, "list"):
        start = text.find(word, end)
        gap, end = text[end:start], start + len(word)
        if groups and not gap.strip():
            groups[-1] = (groups[-1][0], f"{groups[-1][1]} {word}")
        else:
            groups.append((gap, word))
    if not groups:
        return None
    things = next((group for group in groups if _EVERY.search(group[0])), groups[0])
    others = [group for group in groups if group != things and folded(group[1]) in selection.rest]
    return _Request(
        Phrase(things[1]),
        [Phrase(words) for gap, words in others if not _NARROWS.search(gap)],
        [Phrase(words) for gap, words in others if _NARROWS.search(gap)],
    )


def _left_to_the_search(found: Sequence[ListedFile], things: Phrase) -> Evidence:
    places = {(file.collection, file.path) for file in found}

    def coverage(_answer: str, sent: Sequence[Source]) -> str:
        used = len(places & {(source.collection, source.source) for source in sent})
        return (
            f"This rests on passages of {used} of the {len(places):,} files that mention "
            f"“{literal(things.text)}”; {len(places) - used:,} were left out."
        ) * (0 < used < len(places))

    return Evidence(addendum=coverage)


def _tabulated(
    selection: FileSelection,
    files: list[ListedFile],
    asked: _Request,
    inquiry: Inquiry,
    embedder: Embedder | None,
) -> Evidence:
    inventory, room = selection.inventory, inquiry.room * 9 // 10
    texts = dict(inventory.texts(files[:MOST_ROWS]))
    wanted = [*asked.details, *asked.conditions]
    columns = [_quotes(phrase, texts, embedder) for phrase in wanted]
    rows, whole = [], []
    for file, text in texts.items():
        title, quotes = _title(file, text), [column.get(file) for column in columns]
        named = next(
            (
                line
                for _, line in islice(asked.things.sentences(text), 3)
                if _value(line, asked.things) != line
            ),
            "",
        )
        cells = [
            _value(quote[1], phrase) if quote else _NOT_FOUND
            for quote, phrase in zip(quotes, wanted, strict=True)
        ]
        said = list(dict.fromkeys(line for line in [named, *(quote[1] for quote in quotes if quote)] if line))
        source = inventory.source(
            file, "\n".join(said) or title, next((quote[0] for quote in quotes if quote), 0)
        )
        rows.append(
            FileRow(file, (_value(named, asked.things) or title, *cells), replace(source, heading=title))
        )
        whole.append(
            replace(source, heading=title, text=text.strip()) if len(text) <= _SHORT else rows[-1].source
        )
    headline = (
        f"{len(files):,} of {selection.counted()}{selection.place} are about “{literal(asked.things.text)}”."
    )
    listing = FileListing(
        f"{headline} This is what each says:",
        [*rows, *map(FileRow, files[MOST_ROWS:])],
        unread_note(selection),
        (*(literal(phrase.text).capitalize() for phrase in (asked.things, *wanted)), "File"),
    )
    summary = listing_source(headline.replace("`", ""))
    sources = within([summary, *filter(None, whole)], room)
    if len(sources) <= len(rows) or cannot_list(inquiry) or not inquiry.model.remote:
        sources = within([summary, *(row.source for row in rows if row.source)], room)
    evidence = Evidence(sources, confidence="high", own_material=True, suffices=True)
    if cannot_list(inquiry):
        evidence.reply = listing.markdown(numbers_of(sources))
        return evidence
    if unseen := len(files) + 1 - len(sources):
        evidence.confidence = "medium"
        evidence.guidance = [f"You see {len(sources) - 1} of these files. The other {unseen} did not fit."]

    def the_rest(answer: str, sent: Sequence[Source]) -> str:
        said = folded(answer)
        left = [
            row for row in listing.rows if not (row.cells and _has(Phrase(row.cells[0], exact=True), said))
        ]
        if not left:
            return "\n\n".join([f"This covers all {len(files):,} files on the subject.", *listing.notes])
        lead = f"The answer above leaves out {len(left):,} of the {len(files):,} files. They say:"
        return replace(listing, headline=lead, rows=left).markdown(numbers_of(sent))

    evidence.addendum = the_rest
    return evidence


def _quotes(
    phrase: Phrase, texts: dict[ListedFile, str], embedder: Embedder | None
) -> dict[ListedFile, _Quote]:
    """Of each file, the line that has the words. If many lack them, the sentence nearest in meaning."""
    found: dict[ListedFile, _Quote] = {}
    for one in (phrase, *map(Phrase, phrase.text.split()[::-1] if " " in phrase.text else [])):
        for file, text in texts.items():
            if file not in found and (lines := list(islice(one.sentences(text), 20))):
                at, line = next((quote for quote in lines if _value(quote[1], one) != quote[1]), lines[0])
                if text[:at].rstrip(" ").endswith("#") or line.endswith(":"):  # what follows says it
                    below = text[at + len(line) :].strip().partition("\n#")[0].partition("\n\n")[0]
                    line = shortened(f"{line.rstrip(':')}:\n{below}", _SHORT) if below else line
                found[file] = at, line
    lacking = [file for file in texts if file not in found]
    if 5 * len(lacking) <= len(texts):
        return found
    most = max(_MOST_EMBEDDED // len(lacking), 2)
    candidates = {file: list(islice(_body(texts[file]), most)) for file in lacking}
    if embedder and (said := list({line: None for quotes in candidates.values() for _, line in quotes})):
        nearness = dict(
            zip(said, embedder.embed(said) @ embedder.embed([phrase.text], "query")[0], strict=True)
        )
        return found | {
            file: max(quotes, key=lambda quote: nearness[quote[1]])
            for file, quotes in candidates.items()
            if quotes
        }
    return found | {
        file: (quotes[0][0], shortened(texts[file][quotes[0][0] :].strip(), _SHORT))
        for file, quotes in candidates.items()
        if quotes
    }


def _body(text: str) -> list[_Quote]:
    text = text[: 20 * _SHORT]
    spans = (span for span in sentence_spans(text) if not text[: span[0]].rstrip(" ").endswith("#"))
    return [
        (start, shortened(text[start:end], _SHORT))
        for start, end in spans
        if re.search(r"\w", text[start:end])
    ]


def _value(line: str, phrase: Phrase) -> str:
    """Of "Country: Peru" or a table's row, what stands after the label. Any other line stays whole."""
    label, *value = re.split(r"[:：=|]\**", line.strip("| "), maxsplit=1)
    labelled = value and len(label.split()) <= len(phrase.text.split()) + 1 and phrase.is_in(label)
    return (value[0].strip(' \n|",') if labelled else "") or line


def _title(file: ListedFile, text: str) -> str:
    heading = _TITLE.search(text, 0, _SHORT)
    return shortened(heading[1].strip(), 100) if heading else file.stem


def _has(phrase: Phrase, plain: str) -> bool:
    return next(phrase.places(plain), None) is not None
