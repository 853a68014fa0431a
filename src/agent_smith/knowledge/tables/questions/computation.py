"""What a question asks of a table, as far as its words tell."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date

from agent_smith.knowledge.tables.engine import TableSet
from agent_smith.knowledge.tables.questions.columns import measures_for, measures_of_kind
from agent_smith.knowledge.tables.questions.conditions import (
    Condition,
    of_texts,
    of_titles,
    of_values,
    of_weekdays,
)
from agent_smith.knowledge.tables.questions.matching import mentions_in
from agent_smith.knowledge.tables.questions.mentions import TableMention
from agent_smith.knowledge.tables.questions.ranges import of_ranges, period_group, take_limit
from agent_smith.knowledge.tables.records import TableColumn, TypedTable
from agent_smith.knowledge.tables.vocabulary import DIRECTIONS, HINTS, OPERATIONS, cues_in
from agent_smith.text.dates import MONTH

COUNTS = frozenset(("count", "count_rows"))
_PERIODS = ("weekday", "day", "week", "month", "quarter", "year")
# A plain query has no place for one of these that no condition has used.
_NOT_PLAIN = frozenset(
    """complex not or above below at_least at_most or_more or_less between before since until empty weekend
    negative positive""".split()  # noqa: SIM905
)
_OPPOSITES = {"highest": "lowest", "lowest": "highest", "most": "fewest", "fewest": "most"}
_MOST_GROUPS = 50  # of a column of numbers


@dataclass(frozen=True, slots=True)
class Grouping:
    ways: tuple[str, ...]  # in SQL, each with the name it is shown under
    each: bool  # the question wants a figure for each, and not only the best
    mention: TableMention
    column: TableColumn | None = None  # None for a period


@dataclass(frozen=True, slots=True)
class Computation:
    table: TypedTable
    conditions: tuple[Condition, ...]
    cues: frozenset[str]  # the meanings of the words that no condition has used
    measures: tuple[tuple[TableColumn, ...], ...]  # for each that is named, the columns that it may be
    groupings: tuple[Grouping, ...]
    named: tuple[TableColumn, ...]  # all columns that it names, outside its conditions
    subject: TableMention | None  # what is counted or ranked: the noun after "how many" or "the most"
    limit: int | None
    known: int  # words that are the table's name, or its columns or values
    unknown: tuple[str, ...]  # words that stand for nothing in the table
    missing: tuple[str, ...]  # those of them that seem to name a value or a column
    unclear: tuple[str, ...]  # dates that can be read in two ways
    is_plain: bool  # one SELECT with no arithmetic answers it

    @property
    def operations(self) -> list[str]:
        return [one for one in OPERATIONS if one in self.cues]

    @property
    def direction(self) -> str | None:
        return next((one for one in DIRECTIONS if one in self.cues), None)

    @property
    def computes(self) -> bool:
        compares = "versus" in self.cues and any(one.sides for one in self.conditions)
        return bool(self.operations or self.direction or compares or any(one.each for one in self.groupings))

    @property
    def has_measure(self) -> bool:
        return bool(self.measures or self.cues & {*HINTS, "how_much"})

    @property
    def is_about_rows(self) -> bool:
        return bool(self.subject and self.subject.names_rows)

    @property
    def hints_fit(self) -> bool:
        """Whether the table has a column of each kind that a word such as "revenue" asks for."""
        return all(measures_of_kind(self.table, hint) for hint in HINTS if hint in self.cues)

    def possible_measures(self, usual: str = "money") -> list[TableColumn]:
        """`usual` is the kind that is meant where the question gives no hint."""
        named = [column for columns in self.measures for column in columns]
        return named or measures_for(self.table, self.cues & {*HINTS, "age", "size"} or {usual})

    def after(self, earlier: "Computation") -> "Computation":
        """As a follow-up: what it does not say anew stays as it was."""
        filtered = {column for one in self.conditions for column in one.ways}
        changed = filtered | {one.column for one in self.groupings if one.column}
        says_measure = self.measures or self.cues & {*HINTS, *COUNTS}
        outdated = {"named", "again", *(HINTS if says_measure else ())}
        if self.operations or self.direction or says_measure:
            outdated |= {*OPERATIONS} if self.operations else {*COUNTS, "distinct", "share"}
        if self.direction or self.cues & COUNTS or any(one.each for one in self.groupings):
            outdated |= {*DIRECTIONS, "rank"}
        groupings = [one for one in earlier.groupings if one.column is None or one.column not in filtered]
        return replace(
            self,
            conditions=(
                *(one for one in earlier.conditions if changed.isdisjoint(one.ways)),
                *self.conditions,
            ),
            cues=earlier.cues - outdated | self.cues,
            measures=self.measures if says_measure else earlier.measures,
            groupings=self.groupings
            or tuple(replace(one, each=False) if self.direction else one for one in groupings),
            named=self.named or earlier.named,
            subject=self.subject or (None if says_measure else earlier.subject),
            limit=self.limit or (None if outdated >= {*DIRECTIONS} else earlier.limit),
            known=self.known + earlier.known,
            is_plain=self.is_plain and earlier.is_plain,
        )


def read_computation(question: str, tables: TableSet, table: TypedTable, today: date) -> Computation:
    mentions = mentions_in(question, tables, table, today)
    limit = take_limit(mentions)
    conditions = (
        *of_values(mentions),
        *of_ranges(mentions, table, today),
        *of_weekdays(question, mentions, table),
        *of_titles(mentions),
        *of_texts(mentions, tables, table),
    )
    rest = [one for one in mentions if not one.used]
    cues = frozenset(meaning for one in rest if one.kind == "cue" for meaning in one.meanings)
    cues |= {"named"} & {meaning for one in mentions for meaning in one.meanings}
    if any(one.says("how_much") and one.right.kind == "value" for one in rest) and cues.isdisjoint(HINTS):
        cues |= {"quantity"} if measures_of_kind(table, "quantity") else set()  # "How much flour"
    groupings = tuple(_groupings(rest, table, conditions, cues))
    measures = _measures([one for one in rest if all(one is not group.mention for group in groupings)], cues)
    for one in rest:  # "total" says what to do, unless it is the column to do it to
        if one.kind != "cue" and (one not in measures or cues.isdisjoint((*OPERATIONS, *DIRECTIONS))):
            cues |= one.meanings & {*OPERATIONS, *DIRECTIONS, "money", "price", "spending", "income"}
    subject = _subject(mentions)
    unknown = [one for one in rest if one.kind in ("unknown", "number", "period")]
    is_german = cues_in(question)[0] == "de"
    missing = [
        one
        for one in unknown
        if _is_missing(
            one, subject, cues, any(other is not one.left for other in measures), question, is_german
        )
    ]
    grouped = [one.mention for one in groupings]
    divides = any(
        one.left.text == "per" and (one.measures or one.has(*HINTS)) and one not in grouped for one in rest
    )
    asked = Computation(
        table=table,
        conditions=conditions,
        cues=cues,
        measures=tuple(dict.fromkeys(one.measures for one in measures)),
        groupings=tuple({one.ways: one for one in groupings}.values()),
        named=tuple(dict.fromkeys(column for one in rest for column in one.columns)),
        subject=subject,
        limit=limit,
        known=sum(one.kind in ("table", "column", "value") or bool(one.columns) for one in mentions),
        unknown=tuple(one.text for one in unknown),
        missing=tuple(one.text for one in missing),
        unclear=tuple(one.text for one in mentions if one.doubtful),
        is_plain=cues.isdisjoint(_NOT_PLAIN) and not divides and ("after" not in cues or "per" in cues),
    )
    return _with_signs(asked, mentions)


def _measures(rest: Sequence[TableMention], cues: frozenset[str]) -> list[TableMention]:
    """The "total" of "order total" is a column's name, and that of "total quantity" is not."""
    numeric = [one for one in rest if one.measures]
    names = [
        one for one in numeric if not one.has(*OPERATIONS) or len(one.text.split()) > 1 or one.kind == "cue"
    ]
    if columns := [one for one in names if one.kind != "table"]:
        return columns
    return [] if cues & {"quantity", "price", *COUNTS} else names or numeric[:1]


def _subject(mentions: Sequence[TableMention]) -> TableMention | None:
    cues = [one for one in mentions if one.has("count")] or [
        one for one in mentions if one.has(*DIRECTIONS, "share")
    ]
    value = None
    for one in mentions[mentions.index(cues[-1]) + 1 :] if cues else ():
        if one.kind == "value":
            value = value or one
        elif one.kind == "unknown" and not one.used:
            if not (one.right.names_rows or one.right.kind in ("value", "column")):
                return value or one
        elif one.says("rows", "person", *HINTS, *_PERIODS) or (
            one.kind in ("table", "column") and not one.used and not one.has("sum")
        ):
            return one
        elif one.says("is") or (value and one.kind == "cue" and not one.has("and", "or")):
            break
    return value


def _groupings(
    rest: Sequence[TableMention], table: TypedTable, conditions: Sequence[Condition], cues: frozenset[str]
) -> Iterator[Grouping]:
    filtered = {column for one in conditions if not one.sides for column in one.ways}
    dates = [column for one in rest for column in one.columns if column.kind == "date"] or table.dates
    each_before = False
    for mention in rest:
        each = mention.before("sum").says("per") or (each_before and mention.before().says("and"))
        unit = next((unit for unit in _PERIODS if mention.says(unit)), None)
        columns = [
            one
            for one in mention.columns
            if (each or one not in filtered) and _can_group(one, mention, each, cues)
        ]
        if unit and dates:
            yield Grouping(
                tuple(period_group(unit, one) for one in dates), each or mention.text.endswith("ly"), mention
            )
        elif columns and mention.kind == "column":
            yield Grouping(tuple(one.name for one in columns), each, mention, columns[0])
        elif _is_asked_for(mention, cues):
            labels = [
                one for one in table.columns if one.kind == "text" and one.repeats and one not in filtered
            ]
            if len(labels) > 1:  # the model chooses; with one, nothing would tell that it is meant
                yield Grouping(tuple(one.name for one in labels), False, mention, labels[0])
        each_before = each or (each_before and mention.kind == "cue")


def _is_asked_for(mention: TableMention, cues: frozenset[str]) -> bool:
    """As "product" is in "Which product sold the most?", where the column has another name."""
    return mention.kind == "unknown" and mention.left.says("which") and not cues.isdisjoint(DIRECTIONS)


def _can_group(column: TableColumn, mention: TableMention, each: bool, cues: frozenset[str]) -> bool:
    ranks = not cues.isdisjoint(DIRECTIONS)
    if column.is_measure:  # "by rating" is a group, but "per night" may be a division
        is_division = mention.before().text == "per" and cues.isdisjoint(COUNTS)
        return (
            each
            and not ranks
            and not is_division
            and column.distinct <= _MOST_GROUPS
            and not mention.has("sum")
        )
    if column.kind == "date":
        return not mention.partial and (
            each or (mention.before().says("which") and not cues & {"latest", "earliest"})
        )
    if column.identifies and not column.repeats:  # an average "per order" is that of the rows
        is_broken_down = mention.after().says("per")  # "break down the orders by shop"
        return each and not (ranks or is_broken_down or cues & {"average", "median"})
    return True


def _is_missing(
    mention: TableMention,
    subject: TableMention | None,
    cues: frozenset[str],
    has_measure: bool,
    question: str,
    is_german: bool,
) -> bool:
    """As "Norway", "by cheque" and "were disputed" are. To pass over one would answer another question."""
    text, left = mention.text, mention.left
    is_name = mention.start > 0 and text != text.lower() and not is_german  # where every noun has a capital
    is_quoted = mention.start > 0 and question[mention.start - 1 : mention.start] in tuple("\"'“‘«„")
    if is_name or is_quoted or mention.kind != "unknown" or re.search(rf"\d|^{MONTH}$", text.lower()):
        return True
    # In "the North region" and "for customer Ann" it only says what the value is.
    beside_value = left.kind == "value" or (
        mention.right.kind == "value" and left.says("preposition", "from", "to")
    )
    if mention is subject or (beside_value and not text.endswith("ed")) or _is_asked_for(mention, cues):
        return False
    while left.meanings == {"filler"}:
        left = left.left
    if left.says("preposition", "per", "from", "contains", "is") or (
        mention.start and mention.right.names_rows
    ):
        return True
    if mention.right.says("from", "to") and mention.after().kind == "value":  # "departed from Oslo"
        return False
    if cues & {*COUNTS, "share"} and not (
        subject and subject.measures
    ):  # "How many orders failed?", but not "How many did Ann handle?"
        return not (
            (left.kind == "column" and left is not subject)
            or (left.kind == "value" and left.left.says("has"))
        )
    is_measure = left.has("sum", "average", "median", "how_much") and not mention.right.has(*HINTS)
    return is_measure and not has_measure


def _with_signs(asked: Computation, mentions: Sequence[TableMention]) -> Computation:
    """On a bank statement, spending is what is under zero, and the most of it is the lowest sum."""
    measures = asked.possible_measures()
    word = next((one for one in mentions if one.has("spending", "income")), None)
    signed = [one for one in measures if one.mostly_negative]
    if not word or len(signed) != 1 or any(signed[0] in one.ways for one in asked.conditions):
        return asked
    column, spent = signed[0], word.has("spending")
    condition = Condition(word, {column: f"{column.name} {'<' if spent else '>'} 0"}, (0.0,))
    cues = frozenset(_OPPOSITES.get(cue, cue) if spent else cue for cue in asked.cues)
    return replace(
        asked,
        conditions=(*asked.conditions, condition),
        cues=cues,
        measures=asked.measures if cues & COUNTS else ((column,),),
    )
