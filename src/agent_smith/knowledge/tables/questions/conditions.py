"""The conditions that a question sets by naming values. Each marks the words that it uses."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from agent_smith.knowledge.tables.cell_types import literal
from agent_smith.knowledge.tables.engine import TableSet
from agent_smith.knowledge.tables.questions.mentions import TableMention
from agent_smith.knowledge.tables.questions.names import stem
from agent_smith.knowledge.tables.records import TableColumn, TypedTable
from agent_smith.knowledge.tables.vocabulary import fold, in_any_language

_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_JOINTS = ("and", "or", "versus")


@dataclass(frozen=True, slots=True)
class Condition:
    first: TableMention
    ways: dict[TableColumn | None, str]  # in SQL, for each column that it may be about; None counts rows
    literals: tuple[str | float, ...] = ()  # what any query for it would hold
    comparison: str = ""  # such as "> 5", of a number
    sides: str = ""  # where it allows several values: what to group by, to see them side by side
    one_row: bool = False

    @property
    def is_of_dates(self) -> bool:
        return any(column and column.kind == "date" for column in self.ways)


def is_negated(first: TableMention, last: TableMention) -> bool:
    """In Japanese the "not" comes after, with no space."""
    before = first.before("column", "unknown", "contains", "table")
    return bool(before.take("not") or (last.right.start == last.end and last.right.take("not")))


def use(first: TableMention, last: TableMention, *meanings: str) -> None:
    """The two, and the cues between them that have one of the meanings."""
    first.used = last.used = True
    for mention in first.up_to(last):
        mention.used |= mention.kind == first.kind or mention.says(*meanings)


def of_values(mentions: Sequence[TableMention]) -> Iterator[Condition]:
    for first in mentions:
        if first.kind != "value" or first.used:
            continue
        run, columns = [first], list(first.values)
        while shared := _shared_with_next(run[-1], columns):
            run, columns = [*run, run[-1].after(*_JOINTS, "column")], shared
        use(first, run[-1], "and", "or")
        negated = is_negated(first, run[-1])
        for title in (first.before("not"), run[-1].after()):
            columns = title.take_column(columns) or columns
        columns = [column for column in columns if not column.is_prose] or columns
        values = {
            column: list(dict.fromkeys(value for one in run for value in one.values[column]))
            for column in columns
        }
        yield Condition(
            first,
            {column: _is_among(column, its, negated) for column, its in values.items()},
            tuple(values[columns[0]]),
            sides=columns[0].name if run[1:] and not negated else "",
            one_row=not negated
            and all(one.identifies and len(its) == len(run) for one, its in values.items()),
        )


def _shared_with_next(value: TableMention, columns: list[TableColumn]) -> list[TableColumn]:
    """The columns in which it forms a list with the next value. "From Oslo to Rome" is no list."""
    other = value.after(*_JOINTS, "column")
    shared = [column for column in columns if column in other.values]
    listed = shared and (value.right is other or any(one.says(*_JOINTS) for one in value.up_to(other)))
    return shared if listed or len(shared) == 1 else []


def _is_among(column: TableColumn, values: Sequence[str], negated: bool) -> str:
    listing = ", ".join(map(literal, values))
    if not negated:
        return f"{column.name} IN ({listing})" if values[1:] else f"{column.name} = {listing}"
    test = f"{column.name} NOT IN ({listing})" if values[1:] else f"{column.name} <> {listing}"
    return f"({test} OR {column.name} IS NULL)" if column.has_gaps else test


def of_weekdays(question: str, mentions: Sequence[TableMention], table: TypedTable) -> Iterator[Condition]:
    named = [one for one in mentions if one.kind == "weekday" or one.says("weekend")]
    if not (named and table.dates):
        return
    first, last = named[0], named[-1]
    days = [day for one in named for day in ([int(one.number)] if one.kind == "weekday" else [5, 6])]
    is_dash = question[first.end : last.start].strip() in ("-", "–")
    if len(named) == 2 and (
        first.before().take("between") or is_dash or any(one.says("to", "until") for one in first.up_to(last))
    ):
        days = [(days[0] + later) % 7 for later in range((days[-1] - days[0]) % 7 + 1)]
    for mention in first.up_to(last):
        mention.used |= mention in named or mention.says("and", "or", "to", "until")
    names = ", ".join(literal(_WEEKDAYS[day]) for day in days)
    test = f"NOT IN ({names})" if is_negated(first, last) else f"IN ({names})"
    yield Condition(first, {column: f"DAYNAME({column.name}) {test}" for column in table.dates})


def of_titles(mentions: Sequence[TableMention]) -> Iterator[Condition]:
    """A column of yes and no is a condition by its title alone, and so is any column in "no e-mail"."""
    for mention in mentions:
        if mention.kind != "column" or mention.used or mention.columns[1:]:
            continue
        column, before = mention.columns[0], mention.before()
        if (yes := _yes_of(column)) and not before.says("per"):
            mention.used = True
            test = "IS DISTINCT FROM" if before.take("not") else "="
            yield Condition(mention, {column: f"{column.name} {test} {literal(yes)}"})
        elif lack := before.take("empty", "not") or mention.after().take("empty"):
            mention.used = True
            empty, or_zero = f"{column.name} IS NULL", lack == "not" and column.is_measure
            yield Condition(mention, {column: f"({empty} OR {column.name} = 0)" if or_zero else empty})


def _yes_of(column: TableColumn) -> str | None:
    yes, no = (
        [value for value in column.values[:3] if re.fullmatch(in_any_language(meaning), fold(value))]
        for meaning in ("yes", "no")
    )
    return yes[0] if len(yes) == 1 and len(no) + 1 == column.distinct else None


def of_texts(mentions: Sequence[TableMention], tables: TableSet, table: TypedTable) -> Iterator[Condition]:
    """Words to look for inside cells: "that mention the printer", "at Tesco", "printer tickets"."""
    for first in mentions:
        if first.kind != "unknown" or first.used:
            continue
        last = first
        while last.right.kind == "unknown":
            last = last.right
        asked = first.before().says("contains")
        is_name = first.left.says("preposition", "from", "to") or (first.start and not first.text.islower())
        if not (asked or is_name or last.right.names_rows):
            continue
        texts = [
            one
            for one in table.columns
            if one.kind == "text" and (asked or last.right.names_rows or not one.is_prose)
        ]
        phrase = " ".join(one.text for one in first.up_to(last))
        root = stem(fold(phrase))
        for text in (phrase, root) if fold(phrase).startswith(root) else (phrase,):
            if columns := [column for column in texts if tables.has_text(table, column, text)]:
                use(first, last)
                first.before().take("contains")
                columns = [named for one in mentions for named in one.take_column(columns)] or columns
                test = f"{'NOT ' * is_negated(first, last)}ILIKE {literal(f'%{text}%')}"
                yield Condition(first, {column: f"{column.name} {test}" for column in columns})
                break
