"""What a question asks of a table, as far as its words tell."""

from dataclasses import dataclass, replace

from agent_smith.knowledge.tables.questions.columns import measures_for, measures_of_kind
from agent_smith.knowledge.tables.questions.conditions import (
    Condition,
)
from agent_smith.knowledge.tables.questions.mentions import TableMention
from agent_smith.knowledge.tables.records import TableColumn, TypedTable
from agent_smith.knowledge.tables.vocabulary import DIRECTIONS, HINTS, OPERATIONS

COUNTS = frozenset(("count", "count_rows"))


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
