"""Looks words up among a table's names, titles and values, whatever their case, accents and endings."""

import re
import unicodedata
from collections import defaultdict
from difflib import get_close_matches
from os.path import commonprefix
from weakref import WeakKeyDictionary

from agent_smith.knowledge.tables.questions.mentions import Values
from agent_smith.knowledge.tables.records import TableColumn, TypedTable
from agent_smith.knowledge.tables.vocabulary import WORD, fold, words_of
from agent_smith.text.dates import MONTH, month_number
from agent_smith.text.terms import terms

Stems = tuple[str, ...]

_MOST_PARTIAL = 20  # values that one word may stand for
_TYPO = 0.84  # of similarity: one letter of six may be wrong
_MONTH = re.compile(MONTH)


def stem(word: str) -> str:
    if _MONTH.fullmatch(word):  # a column called Jan is January's
        return f"month{month_number(word)}"
    return next(iter(terms(word)), word) if word.isalpha() else word


def stems(text: str) -> Stems:
    return tuple(map(stem, WORD.findall(fold(unicodedata.normalize("NFKC", text)))))


def _alike(one: str, other: str) -> bool:
    """Forms of one word, in a language that the stemmer does not know."""
    shorter, longer = sorted(map(len, (one, other)))
    shared = len(commonprefix([one, other]))  # noqa: RUF071
    return one == other or (shared >= max(4, shorter - 1, longer - 2) and (one + other).isalpha())


class TableNames:
    def __init__(self, table: TypedTable) -> None:
        self._labels = set(stems(" ".join(words_of(" ".join(table.labels)))))
        self.titles = {column: stems(" ".join(words_of(column.title))) for column in table.columns}
        self.values: dict[Stems, Values] = {}
        self._by_word: dict[str, Values] = defaultdict(dict)
        for column in table.columns:
            for value in column.values if column.has_all_values else ():
                key = stems(value[:200])
                self.values.setdefault(key, {}).setdefault(column, []).append(value)
                for word in () if column.is_prose else set(key):
                    self._by_word[word].setdefault(column, []).append(value)

    def is_label(self, word: str) -> bool:
        return any(_alike(label, word) for label in self._labels)

    def columns_with(self, word: str) -> tuple[TableColumn, ...]:
        return tuple(
            column for column, title in self.titles.items() if any(_alike(one, word) for one in title)
        )

    def columns_ending(self, word: str) -> tuple[TableColumn, ...]:
        """Those whose title ends the word, as Betrag ends Gesamtbetrag."""
        ends = (column for column in self.titles if word[3:].endswith(fold(column.title)))
        return tuple(column for column in ends if len(column.title) > 3 and word.isalpha())

    def values_with(self, word: str) -> Values:
        known = self._by_word
        near = (
            [word] if word in known else [one for one in known if one[:4] == word[:4] and _alike(one, word)]
        )
        if not near and len(word) > 4 and word.isalpha():
            near = get_close_matches(word, [one for one in known if one[0] == word[0]], 1, _TYPO)
        values: Values = defaultdict(list)
        for one in near:
            for column, its in known[one].items():
                values[column] += its
        return {one: its for one, its in values.items() if len(its) <= min(_MOST_PARTIAL, one.distinct - 1)}


_known: WeakKeyDictionary[TypedTable, TableNames] = WeakKeyDictionary()


def names_of(table: TypedTable) -> TableNames:
    if table not in _known:
        _known[table] = TableNames(table)
    return _known[table]
