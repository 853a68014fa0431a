"""Finds the words of vocabulary.toml in a question."""

import re
import tomllib
import unicodedata
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files

from agent_smith.text.dates import blanked
from agent_smith.text.scripts import UNSPACED

_LETTER = rf"[^\W_{UNSPACED}]"
_MARKS = "\u0300-\u036f\u0900-\u0dff"  # vowel signs, which are no letters to Python
WORD = re.compile(rf"[{UNSPACED}]|(?:{_LETTER}|[{_MARKS}])+")
_OF_CELLS = ("totals_row", "key", "yes", "no")  # these are looked for in tables, and not in questions

OPERATIONS = ("count", "count_rows", "sum", "how_much", "average", "median", "share", "distinct")
DIRECTIONS = ("highest", "lowest", "most", "fewest", "latest", "earliest", "oldest", "youngest")
HINTS = ("money", "price", "quantity")  # what kind of column is meant


@dataclass(frozen=True, slots=True)
class Cue:
    start: int
    end: int
    meanings: frozenset[str]  # such as "average", or "numbers 3"


@lru_cache(maxsize=4096)
def _folded(character: str) -> str:
    if character < "\u0500":  # Latin, Greek and Cyrillic
        return unicodedata.normalize("NFD", character.lower())[0]
    return "'" if character == "’" else character


def fold(text: str) -> str:
    """Lower case without accents, and as long as it was."""
    return text.lower() if text.isascii() else "".join(map(_folded, text))


def words_of(text: str) -> list[str]:
    """hoursToResolve and hours_to_resolve have three."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", text))
    return re.findall(rf"(?:[^\W_]|[{_MARKS}])+", spaced)


@cache
def _languages() -> dict[str, dict[str, set[str]]]:
    """By language, the meanings of each phrase."""
    languages: dict[str, dict[str, set[str]]] = {}
    vocabulary = tomllib.loads((files(__package__) / "vocabulary.toml").read_text("utf-8"))
    for language, entries in vocabulary.items():
        meanings = languages[language] = {}
        for key, written in entries.items():
            for number, phrases in enumerate(written.split(";"), 2):
                for phrase in phrases.split(","):
                    meanings.setdefault(fold(phrase.strip()), set()).add(
                        f"{key} {number}" if key == "numbers" else key
                    )
    return languages


@cache
def _compiled(phrase: str) -> re.Pattern[str]:
    start = r"(?<!\w)" if re.match(_LETTER, phrase) and phrase != "n't" else ""
    end = r"(?!\w)" if re.match(_LETTER, phrase[-1]) else ""
    return re.compile(start + re.escape(phrase).replace(r"\*", r"\w*").replace(r"\ ", r"[\s-]+") + end)


@lru_cache(maxsize=256)
def cues_in(text: str) -> tuple[str, tuple[Cue, ...]]:
    """The language whose words cover most of the text, and those words, the longest at each place."""
    folded = fold(text)
    found = {language: _cues(folded, phrases) for language, phrases in _languages().items()}
    language = max(found, key=lambda one: sum(cue.end - cue.start for cue in found[one]))
    return language, found[language]


def without_cues(text: str) -> str:
    for cue in cues_in(text)[1]:
        text = blanked(text, (cue.start, cue.end))
    return text


def _cues(folded: str, phrases: dict[str, set[str]]) -> tuple[Cue, ...]:
    places: dict[tuple[int, int], set[str]] = {}
    for phrase, meanings in phrases.items():
        if phrase.partition(" ")[0].partition("*")[0] in folded and meanings.difference(_OF_CELLS):
            for match in _compiled(phrase).finditer(folded):
                places.setdefault(match.span(), set()).update(meanings.difference(_OF_CELLS))
    kept: list[Cue] = []
    for start, end in sorted(places, key=lambda span: span[0] - span[1]):
        if all(end <= cue.start or cue.end <= start for cue in kept):
            kept.append(Cue(start, end, frozenset(places[start, end])))
    return tuple(sorted(kept, key=lambda cue: cue.start))


@cache
def in_any_language(meaning: str) -> str:
    """A pattern, for folded text."""
    phrases = {
        phrase for one in _languages().values() for phrase, meanings in one.items() if meaning in meanings
    }
    return "|".join(sorted(phrases, key=lambda phrase: (-len(phrase), phrase))).replace("*", r"\w*")


def means(title: str, meaning: str) -> bool:
    """Whether a word of a column's title has that meaning, in any language."""
    return any(re.fullmatch(in_any_language(meaning), fold(word)) for word in words_of(title))
