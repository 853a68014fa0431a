"""Decides whether a question is for a table, and for which. For most, a look at their words is enough."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import TYPE_CHECKING

from agent_smith.agent.evidence.base import Evidence, Inquiry
from agent_smith.knowledge.library import Library
from agent_smith.knowledge.tables.files import rough_words
from agent_smith.knowledge.tables.records import TableFile
from agent_smith.knowledge.tables.vocabulary import DIRECTIONS, HINTS, OPERATIONS, cues_in, without_cues
from agent_smith.messages import Attachment, Source
from agent_smith.question.frames import ABOUT_FILES
from agent_smith.question.typed import typed_request
from agent_smith.text.dates import MONTH, WEEKDAYS
from agent_smith.text.numbers import CARDINAL, SCALE
from agent_smith.text.terms import terms

if TYPE_CHECKING:
    from agent_smith.knowledge.tables.engine import TableSet
    from agent_smith.knowledge.tables.questions.computation import Computation

COMPUTED = "computed-"  # how the id of a result's source begins
_MOST_FILES = 3  # that are loaded to see which fits best
_MOST_SAMPLED = 30  # with more files, the search finds the one whose rows a question asks for
_MOST_FOLLOW_UPS = 8
_MOST_FOREIGN = 3  # words of a question of which the table knows none
_DAYS_AND_NUMBERS = rf"{MONTH}|\b(?:{'|'.join(WEEKDAYS)}|{CARDINAL}|{SCALE})s?\b"
_NO_ROWS = ("nothing", "summary", "overview", "task", "more")


@dataclass(frozen=True, slots=True)
class TableQuestion:
    tables: "TableSet"
    asked: "Computation"
    text: str  # with the questions that it follows on from
    in_focus: bool  # the file is attached or named, or the last answer was computed from it
    figure_only: bool  # the result is all that the message asks for

    @property
    def fit(self) -> tuple[bool, int, bool, bool]:
        asked = self.asked
        return "named" in asked.cues, asked.known - len(asked.unknown), self.in_focus, asked.hints_fit


def table_question(
    inquiry: Inquiry, library: Library, found: Sequence[Evidence] | None
) -> TableQuestion | None:
    """Before the search, when `found` is None, only a question whose every word the table knows is taken."""
    if inquiry.question.cited:
        return None
    if inquiry.question.wants in _NO_ROWS and not (_may_compute(inquiry) or last_result(inquiry)):
        return None
    hits = [source for evidence in found or () for source in evidence.needed if source.kind == "docs"]
    readings = [
        one
        for tables, in_focus in _table_sets(inquiry, library, hits)
        for one in _readings(inquiry, tables, in_focus)
    ]
    if not readings:
        return None
    best = max(readings, key=lambda one: one.fit)
    if not _is_meant(best, inquiry, found, hits):
        return None
    return _with_related(best, readings, library)


def _may_compute(inquiry: Inquiry) -> bool:
    meanings = {meaning for cue in cues_in(inquiry.question.typed)[1] for meaning in cue.meanings}
    return inquiry.question.wants == "computation" or bool(
        meanings & {*OPERATIONS, *DIRECTIONS, *HINTS, "per"}
    )


def last_result(inquiry: Inquiry) -> Source | None:
    """Of the last answer, if that was computed."""
    earlier = inquiry.earlier if inquiry.history and "```sql" in inquiry.history[-1].text else ()
    return next((source for source in earlier if source.id.startswith(COMPUTED)), None)


def _table_sets(
    inquiry: Inquiry, library: Library, hits: Sequence[Source]
) -> Iterator[tuple["TableSet", bool]]:
    question, scope, attached = inquiry.question, inquiry.scope, inquiry.attachments
    if question.has_paste:
        pasted = inquiry.message.text.replace(question.typed, "", 1).strip("\n")
        attached.append(Attachment("pasted text", pasted))
    if tables := library.tables.attached(attached):
        yield tables, True
    files = library.table_files(**scope) if inquiry.collections != () else []
    named = [file for file in files if question.files and question.names(file.source)]
    if named and (current := library.current_table_files(named, **scope)):
        yield library.tables.stored(current), True
        return
    last = last_result(inquiry)
    in_focus = _files_of([last] if last else [], files)
    likely = dict.fromkeys([*in_focus, *_files_of(hits, files), *_by_words(inquiry, library, files)])
    seen: set[TableFile] = set()
    for file in list(likely)[:_MOST_FILES]:
        if file not in seen and (header := library.tables.sample(file).header):
            alike = [
                other
                for other in files
                if other.collection == file.collection and library.tables.sample(other).header == header
            ]
            seen.update(alike)
            if current := library.current_table_files(alike, **scope):
                yield library.tables.stored(current), file in in_focus


def _files_of(sources: Sequence[Source], files: Sequence[TableFile]) -> list[TableFile]:
    by_place = {(file.collection, file.source): file for file in files}
    return [file for source in sources if (file := by_place.get((source.collection, source.source)))]


def _by_words(inquiry: Inquiry, library: Library, files: Sequence[TableFile]) -> list[TableFile]:
    """Those whose name, header and sampled rows have at least half of the question's own words."""
    if not files:
        return []
    typed = inquiry.question.typed
    own = [
        rough_words(word)
        for word in terms(re.sub(_DAYS_AND_NUMBERS, " ", without_cues(typed).lower()))
        if not word.isdecimal()
    ]
    seems_computation, everything = inquiry.question.wants == "computation", rough_words(typed)
    computes, scores = _may_compute(inquiry), {}
    for file in files if computes or len(files) <= _MOST_SAMPLED else ():
        words = library.tables.sample(file).words
        shared, in_all = sum(not words.isdisjoint(word) for word in own), len(everything & words)
        least = (len(own) - bool(seems_computation and in_all)) / 2 if computes else max(1, len(own) - 1)
        if words and shared >= least:
            scores[file] = shared, in_all
    return sorted(scores, key=scores.__getitem__, reverse=True)


def _readings(inquiry: Inquiry, tables: "TableSet", in_focus: bool) -> Iterator[TableQuestion]:
    # DuckDB is slow to import.
    from agent_smith.knowledge.tables.questions.reading import read_computation

    question, today = inquiry.question, date.today()
    text, cues = question.typed, cues_in(question.typed)[1]
    figure_only = not any("explain" in cue.meanings for cue in cues)
    if not figure_only:  # "Write to my boss with the total for …"
        text = text[next((cue.start for cue in cues if cue.meanings & {*OPERATIONS, *DIRECTIONS}), 0) :]
    for table in tables.tables:
        asked, texts = read_computation(text, tables, table, today), [question.typed]
        chain = [asked]
        for earlier in _computed_questions(inquiry) if in_focus else ():
            if not _follows(chain[-1], texts[-1], question.points_back or len(chain) > 1):
                break
            chain.append(read_computation(earlier, tables, table, today))
            texts.append(earlier)
        asked = chain.pop()
        while chain:
            asked = chain.pop().after(asked)
        yield TableQuestion(tables, asked, "\nThen: ".join(reversed(texts)), in_focus, figure_only)


def _computed_questions(inquiry: Inquiry) -> Iterator[str]:
    """The run of questions before this one that a table answered, latest first."""
    history = inquiry.history[-2 * _MOST_FOLLOW_UPS :]
    for message, answer in zip(history[-2::-2], history[::-2], strict=False):
        if message.role != "user" or "```sql" not in answer.text or not last_result(inquiry):
            return
        yield typed_request(message.text)[0]


def _follows(asked: "Computation", text: str, points_back: bool) -> bool:
    """A question that says what to compute stands alone, unless a word of it points back."""
    cues = cues_in(text)[1]
    says_so = "again" in asked.cues or bool(cues and cues[0].start < 2 and "and" in cues[0].meanings)
    if asked.operations or asked.direction:
        return says_so
    adds = bool(asked.conditions or asked.groupings or asked.measures or asked.limit or asked.missing)
    return adds and (says_so or (points_back and "which" not in asked.cues and "who" not in asked.cues))


def _is_meant(
    best: TableQuestion, inquiry: Inquiry, found: Sequence[Evidence] | None, hits: Sequence[Source]
) -> bool:
    """Weighs the words that the table knows against those that it does not, and against other routes."""
    asked, cues, wants = best.asked, best.asked.cues, inquiry.question.wants
    seems_computation, unknown = wants == "computation", len(asked.unknown)
    known = asked.known + (asked.hints_fit and not cues.isdisjoint(HINTS))
    known += "rows" in cues and (best.in_focus or not unknown)
    known += bool(known) and (asked.is_about_rows or any(one.is_of_dates for one in asked.conditions))
    is_about_files = wants in ABOUT_FILES and (
        unknown or not asked.computes or ("file" in cues and not asked.is_about_rows)
    )
    is_about_talk = wants == "past" and not (asked.computes and known > unknown)  # "How much did we sell?"
    if is_about_files or is_about_talk or ("how_to" in cues and "versus" not in cues):
        return False
    if not (asked.computes or (seems_computation and known > 1) or _asks_for_rows(best, known)):
        return False
    if "named" in cues:
        return best.figure_only or not unknown
    if known < 2 and not (asked.operations or asked.direction or best.in_focus):
        return False  # "And by name?" may follow on from anything
    if found is None and wants != "past":  # no search follows a question about the past
        is_likely = best.in_focus or seems_computation or (asked.computes and asked.conditions)
        return bool(known and not unknown and is_likely)
    files = {file.source for file in asked.table.files}
    leading = [one.needed[0] for one in found or () if one.confidence == "high" and one.needed]
    if any(source.kind == "docs" and source.source not in files for source in leading):
        return known > 1 and not unknown  # another document may well hold the answer
    was_found = any(source.source in files for source in hits)
    if not known:  # it may be in another language, and the model must not be left to total the passages
        has_prose = any(column.is_prose for column in asked.table.columns)
        return (
            seems_computation
            and was_found
            and best.figure_only
            and not has_prose
            and unknown <= _MOST_FOREIGN
        )
    return unknown < known + seems_computation + (was_found or best.in_focus)


def _asks_for_rows(question: TableQuestion, known: int) -> bool:
    """Rows are listed only for a question that is wholly understood. A model reads them for the others."""
    asked = question.asked
    selects = bool(asked.conditions or (asked.groupings and "which" in asked.cues))
    return selects and question.figure_only and not asked.unknown and known + question.in_focus > 1


def _with_related(best: TableQuestion, readings: Sequence[TableQuestion], library: Library) -> TableQuestion:
    """Adds a table of the same file, or with a column in common, if it knows words that this one lacks."""
    table = best.asked.table
    names = {column.name for column in table.columns if column.kind == "text" or column.identifies}
    for other in readings:
        related = other.tables is best.tables or any(
            column.name in names for column in other.asked.table.columns
        )
        if related and set(best.asked.unknown) - set(other.asked.unknown):
            files = (*table.files, *other.asked.table.files)
            if other.tables is not best.tables and all(file.collection for file in files):
                best = replace(best, tables=library.tables.stored(files))
            return replace(best, asked=replace(best.asked, is_plain=False))
    return best
