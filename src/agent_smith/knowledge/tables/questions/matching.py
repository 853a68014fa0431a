"""Finds what each word of a question stands for in a table: a column, a value, a date, a number or a cue."""

import re
import unicodedata
from datetime import date
from pathlib import PurePosixPath
from typing import Any

from agent_smith.knowledge.tables.engine import TableSet
from agent_smith.knowledge.tables.questions.mentions import MentionKind, TableMention, Values, linked
from agent_smith.knowledge.tables.questions.names import Stems, names_of, stem, stems
from agent_smith.knowledge.tables.questions.periods import periods_in
from agent_smith.knowledge.tables.records import TypedTable
from agent_smith.knowledge.tables.vocabulary import DIRECTIONS, HINTS, OPERATIONS, WORD, cues_in, fold
from agent_smith.question.periods import weekdays_in
from agent_smith.text.numbers import AMOUNT, SCALE, SCALES, value_of
from agent_smith.text.scripts import UNSPACED
from agent_smith.text.terms import terms

_LONGEST_VALUE = 8  # words
_FIGURE = re.compile(
    r"(?P<sign>(?<!\S)[-−])?(?P<currency>[$€£¥₹] ?)?(?<![a-z\d.,])(?<![a-z]-)"
    r"(?P<digits>\d+(?:[.,']\d+| \d{3}\b)*)"
    rf"(?P<scale>[km]\b| ?{SCALE})?"
    r"(?P<unit> ?[$€£¥₹%円元])?(?![a-z\d])"
)
_SCALES = SCALES | {"k": 10**3, "m": 10**6}
_IN_WORDS = re.compile(rf"\b{AMOUNT}")
_SCALE = re.compile(rf"(?: ({SCALE}))?")
_TOPICS = frozenset((*HINTS, "person", "age", "spending", "income", "sold"))
# A cue with only these meanings does not say what to compute, so it may be part of a column's name instead.
_WEAK_MEANINGS = _TOPICS | {
    "filler",
    "rows",
    "file",
    "often",
    "contains",
    "complex",
    "which",
    "explain",
    "share",
}
_OTHER_WORD = re.compile(rf"[{UNSPACED}]+|[^\s{UNSPACED}\W]+")


def mentions_in(question: str, tables: TableSet, table: TypedTable, today: date) -> list[TableMention]:
    """In the order of the question. Every word is in one."""
    return _Matcher(unicodedata.normalize("NFKC", question), tables, table).match(today)


class _Matcher:
    def __init__(self, text: str, tables: TableSet, table: TypedTable) -> None:
        self._text, self._folded = text, fold(text)
        self._tables, self._table, self._names = tables, table, names_of(table)
        self._language, self._cues = cues_in(text)
        self._words = [(word.start(), word.end(), stem(word[0])) for word in WORD.finditer(self._folded)]
        self._found: list[TableMention] = []
        self._left = self._folded  # with spaces where the mentions are

    def match(self, today: date) -> list[TableMention]:
        """Each step takes only words that no earlier one took, so the surest come first."""
        self._files()
        self._whole_names()
        if self._table.dates:
            self._days(today)
        self._numbers()
        for cue in self._cues:
            if not cue.meanings <= _WEAK_MEANINGS:
                columns = self._names.columns_ending(self._folded[cue.start : cue.end])
                self._add(cue.start, cue.end, "cue", meanings=cue.meanings, columns=columns)
        for start, end, word in self._words:
            self._part_of_a_name(start, end, word)
        for cue in self._cues:
            self._add(cue.start, cue.end, "cue", meanings=cue.meanings)
        for other in _OTHER_WORD.finditer(self._left):
            self._add(*other.span(), "unknown")
        return linked(self._found)

    def _is_free(self, start: int, end: int) -> bool:
        return self._left[start:end] == self._folded[start:end]

    def _add(self, start: int, end: int, kind: MentionKind, **details: Any) -> None:
        if self._is_free(start, end):
            self._found.append(TableMention(start, end, self._text[start:end], kind, **details))
            self._left = self._left[:start] + " " * (end - start) + self._left[end:]

    def _meanings(self, start: int, end: int) -> frozenset[str]:
        within = (cue for cue in self._cues if start <= cue.start and cue.end <= end)
        return frozenset(meaning for cue in within for meaning in cue.meanings)

    def _files(self) -> None:
        parts = self._table.column(self._table.part_column) if self._table.files[1:] else None
        for file in self._table.files:
            name = fold(PurePosixPath(file.source).name)
            if (at := self._folded.find(name)) >= 0:
                if parts:
                    its = [value for value in parts.values if value.startswith(file.source)]
                    self._add(at, at + len(name), "value", values={parts: its}, meanings=frozenset(["named"]))
                self._add(at, at + len(name), "cue", meanings=frozenset(["named"]))

    def _whole_names(self) -> None:
        runs = [
            (run[0][0], run[-1][1], tuple(word for *_, word in run))
            for length in range(_LONGEST_VALUE, 0, -1)
            for at in range(len(self._words) - length + 1)
            for run in [self._words[at : at + length]]
        ]
        rare = self._rare_values([self._text[start:end] for start, end, _ in runs])
        phrases = [cue for cue in self._cues if " " in self._text[cue.start : cue.end]]
        for start, end, key in runs:
            if any(
                cue.start <= start and end <= cue.end and cue.end - cue.start > end - start for cue in phrases
            ):
                continue  # as "number" is in "number of"
            meanings, text = self._meanings(start, end), self._text[start:end]
            if columns := tuple(column for column, title in self._names.titles.items() if title == key):
                if key[1:] or terms(text) or not text.islower():  # a column may be called To
                    self._add(start, end, "column", columns=columns, meanings=meanings)
            elif values := self._names.values.get(key, {}) | rare.get(key, {}):
                self._value(start, end, key, values)

    def _rare_values(self, texts: list[str]) -> dict[Stems, Values]:
        """Of the columns that have too many to keep outside the engine."""
        rare: dict[Stems, Values] = {}
        for column in self._table.columns:
            if column.kind == "text" and not (column.has_all_values or column.is_prose):
                for value in self._tables.values_among(self._table, column, texts):
                    rare.setdefault(stems(value), {}).setdefault(column, []).append(value)
        return rare

    def _value(self, start: int, end: int, key: Stems, values: Values) -> None:
        """A value that is also an everyday word, such as IT or High, needs a sign that it is meant."""
        text, meanings = self._text[start:end], self._meanings(start, end)
        for column, its in values.items():  # A and A+ have the same words
            spelled = [value for value in its if self._folded.startswith(fold(value), start)]
            values[column] = [max(spelled, key=len)] if spelled else its
        around = stems(self._text[:start])[-1:] + stems(self._text[end:])[:1]
        is_special = key[1:] or (len(text) > 1 and meanings <= _TOPICS)
        as_written = start > 0 and not text.islower()
        as_written &= any(self._text.startswith(value, start) for its in values.values() for value in its)
        beside_title = any(word in self._names.titles[column] for column in values for word in around)
        only_filler = meanings <= {"filler", "sold"} and "how" not in around
        may_be = (
            terms(text) and meanings.isdisjoint((*OPERATIONS, *DIRECTIONS)) and (beside_title or only_filler)
        )
        is_figure = text.isdecimal() and len(text) < 4 and not beside_title
        if (is_special or as_written or may_be) and not is_figure:
            self._add(start, end, "value", values=values)

    def _days(self, today: date) -> None:
        found = periods_in(self._text, today)
        for period in found:
            doubtful = sum(other.span == period.span for other in found) > 1
            self._add(*period.span, "period", period=period, doubtful=doubtful)
        for span, number in weekdays_in(self._text):
            self._add(*span, "weekday", number=number)

    def _numbers(self) -> None:
        thousands, point = (",", ".") if self._language in ("en", "zh", "ja") else (".", ",")
        for match in _FIGURE.finditer(self._folded):
            digits = re.sub("[ ']", "", match["digits"])
            if re.fullmatch(rf"[1-9]\d{{0,2}}(?:[{thousands}]\d{{3}})+(?:[{point}]\d+)?", digits):
                digits = digits.replace(thousands, "")
            elif len(set(marks := re.findall("[.,]", digits))) > 1:
                digits = digits.replace(marks[0], "")
            if len(re.findall("[.,]", digits)) < 2 and len(digits) < 20:
                number = float(digits.replace(",", ".")) * _SCALES.get((match["scale"] or "").strip(), 1)
                unit = (match["currency"] or match["unit"] or "").strip()
                meanings = frozenset(["percent" if unit == "%" else "money"] if unit else [])
                self._add(
                    *match.span(), "number", number=-number if match["sign"] else number, meanings=meanings
                )
        for match in _IN_WORDS.finditer(self._folded) if self._language == "en" else ():
            if match[0] != "one":  # as in "Which one sold most?"
                self._add(*match.span(), "number", number=float(value_of(match[0])))
        for cue in self._cues:
            for meaning in cue.meanings:
                if meaning.startswith("numbers ") and (scale := _SCALE.match(self._folded, cue.end)):
                    number = float(meaning.split()[1]) * SCALES.get(scale[1], 1)
                    self._add(cue.start, scale.end(), "number", number=number)

    def _part_of_a_name(self, start: int, end: int, word: str) -> None:
        text, meanings = self._folded[start:end], self._meanings(start, end)
        if not self._is_free(start, end) or len(word) < 3 or text.isdecimal() or not terms(text):
            return
        if meanings & {"filler", "which", "file"} and not any(
            word in one for one in self._names.titles.values()
        ):
            return
        columns = self._names.columns_with(word) or self._names.columns_ending(text)
        if self._names.is_label(word):
            self._add(
                start,
                end,
                "table",
                meanings=meanings,
                columns=tuple(one for one in columns if one.is_measure),
            )
        elif columns:
            self._add_part(start, end, "column", columns=columns, meanings=meanings - {"complex", "explain"})
        elif not meanings and (values := self._names.values_with(word)):
            self._add_part(start, end, "value", values=values)

    def _add_part(self, start: int, end: int, kind: MentionKind, **details: Any) -> None:
        """Two words of one name or value become one mention."""
        self._add(start, end, kind, partial=True, **details)
        if not self._found[1:]:
            return
        first, second = self._found[-2:]
        columns = tuple(column for column in first.columns if column in second.columns)
        both = {
            one: [value for value in its if value in second.values.get(one, ())]
            for one, its in first.values.items()
        }
        values = {column: its for column, its in both.items() if its}
        if first.partial and not self._text[first.end : start].strip(" -") and (columns or values):
            first.end, first.text = end, self._text[first.start : end]
            first.columns, first.values = columns, values
            self._found.pop()
