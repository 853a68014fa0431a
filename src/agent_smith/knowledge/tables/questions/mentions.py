"""A word or phrase of a question, with what it stands for in a table."""

from dataclasses import dataclass, field
from typing import Literal

from agent_smith.knowledge.tables.records import TableColumn
from agent_smith.question.periods import Period

MentionKind = Literal["table", "column", "value", "period", "weekday", "number", "cue", "unknown", "edge"]
Values = dict[TableColumn, list[str]]

# Words that only hold a sentence together.
_LINKS = frozenset(("filler", "preposition", "is", "has", "from", "to", "file", "named", "sold"))


@dataclass(slots=True, eq=False)
class TableMention:
    start: int
    end: int
    text: str
    kind: MentionKind
    meanings: frozenset[str] = frozenset()  # a column's name may be a cue too, as "total" is
    columns: tuple[TableColumn, ...] = ()  # those that it may name
    values: Values = field(default_factory=dict)
    period: Period | None = None
    doubtful: bool = False  # the period can be read in two ways, as 03/04/2025 can
    number: float = 0  # of a weekday, from Monday = 0
    partial: bool = False  # it is only a word of the name or the value
    used: bool = False  # by a condition
    # Its neighbours. Past each end of the question is an `edge`, which is its own neighbour.
    left: "TableMention" = field(init=False, repr=False)
    right: "TableMention" = field(init=False, repr=False)

    def has(self, *meanings: str) -> bool:
        return not self.meanings.isdisjoint(meanings)

    def says(self, *meanings: str) -> bool:
        return self.kind == "cue" and self.has(*meanings)

    @property
    def measures(self) -> tuple[TableColumn, ...]:
        return tuple(column for column in self.columns if column.is_measure)

    @property
    def names_rows(self) -> bool:
        """As "orders" does in a table of orders."""
        is_key = any(column.identifies and not column.repeats for column in self.columns)
        return not self.measures and (self.kind == "table" or self.has("rows") or is_key)

    @property
    def is_plural(self) -> bool:
        as_titled = any(column.title.endswith("s") for column in self.columns)
        return self.text.endswith("s") and not self.text.endswith(("ss", "us")) and not as_titled

    def before(self, *skipped: str) -> "TableMention":
        """The nearest that says something, and is of none of these kinds or meanings."""
        return self.left.before(*skipped) if self.left._is_skipped(skipped) else self.left

    def after(self, *skipped: str) -> "TableMention":
        return self.right.after(*skipped) if self.right._is_skipped(skipped) else self.right

    def _is_skipped(self, skipped: tuple[str, ...]) -> bool:
        return self.kind in skipped or self.says(*skipped) or (self.kind == "cue" and self.meanings <= _LINKS)

    def up_to(self, last: "TableMention") -> list["TableMention"]:
        return [self] if self is last else [self, *self.right.up_to(last)]

    def take(self, *meanings: str) -> str | None:
        """Uses it, if it is an unused cue with one of the meanings, and returns that."""
        meaning = next((one for one in meanings if self.says(one) and not self.used), None)
        self.used |= bool(meaning)
        return meaning

    def take_column(self, among: list[TableColumn]) -> list[TableColumn]:
        named = [column for column in self.columns if column in among and self.kind in ("column", "table")]
        self.used |= bool(named)
        return named


def linked(mentions: list[TableMention]) -> list[TableMention]:
    edge = TableMention(0, 0, "", "edge")
    ordered = sorted(mentions, key=lambda mention: mention.start)
    for left, mention, right in zip([edge, *ordered], ordered, [*ordered[1:], edge], strict=False):
        mention.left, mention.right = left, right
    edge.left = edge.right = edge
    return ordered
