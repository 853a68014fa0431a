"""Reads a question's mentions of a table into a computation."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date

from agent_smith.knowledge.tables.engine import TableSet
from agent_smith.knowledge.tables.questions.columns import measures_of_kind
from agent_smith.knowledge.tables.questions.computation import COUNTS, Computation, Grouping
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

_PERIODS = ("weekday", "day", "week", "month", "quarter", "year")
# A plain query has no place for one of these that no condition has used.
_NOT_PLAIN = frozenset(
    """complex not or above below at_least at_most or_more or_less between before since until empty weekend
    negative positive""".split()  # noqa: SIM905
)
_OPPOSITES = {"highest": "lowest", "lowest": "highest", "most": "fewest", "fewest": "most"}
_MOST_GROUPS = 50  # of a column of numbers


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
    missing = [one for one in unknown if _is_name(one, question) or _is_missing(one, subject, cues, measures)]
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
            if len(labels) > 1:  # the model chooses among them; a single one would be only a guess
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


def _is_name(mention: TableMention, question: str) -> bool:
    """As "Norway", "B12" and "March" are."""
    text, is_german = mention.text, cues_in(question)[0] == "de"  # where every noun has a capital
    has_capital = text != text.lower() and not is_german
    is_quoted = question[mention.start - 1 : mention.start] in tuple("\"'“‘«„")
    is_marked = mention.start > 0 and (has_capital or is_quoted)
    return is_marked or mention.kind != "unknown" or bool(re.search(rf"\d|^{MONTH}$", text.lower()))


def _is_missing(
    mention: TableMention,
    subject: TableMention | None,
    cues: frozenset[str],
    measures: Sequence[TableMention],
) -> bool:
    """An unknown word that sets a condition, as in "by cheque". Without it, another question is answered."""
    text, left = mention.text, mention.left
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
    # "How many orders failed?", but not "How many did Ann handle?"
    if cues & {*COUNTS, "share"} and not (subject and subject.measures):
        return not (
            (left.kind == "column" and left is not subject)
            or (left.kind == "value" and left.left.says("has"))
        )
    is_measure = left.has("sum", "average", "median", "how_much") and not mention.right.has(*HINTS)
    return is_measure and all(one is mention.left for one in measures)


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
