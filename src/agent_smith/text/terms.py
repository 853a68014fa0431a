"""The keyword analyser: the same for passages and questions, and with no language to configure."""

import re
import unicodedata
from functools import cache, lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING

from agent_smith.text.scripts import HAN, SOUTHEAST_ASIAN, UNSPACED

if TYPE_CHECKING:
    from tantivy import TextAnalyzer

STOP_WORDS = frozenset(
    """a about also am an and any are as at be been being but by can could d did do does doing for from had
    has have he her here him his how i if in into is it its just ll m may me might must my of on or our
    please re s shall she should so some such t than that the their them then there these they this those to
    us ve was we were what when where which who whom whose why will with would you your""".split()  # noqa: SIM905
)

_LETTER = rf"[\w--[{UNSPACED}]]"
# Rust's syntax. Unlike Python's, its \w takes in the vowel signs of Indic scripts.
_TOKEN = rf"[{UNSPACED}]+|`[a-zA-Z]+[`(]|{_LETTER}+(?:(?:::|[-:.]){_LETTER}+)*"
_PART_BREAK = re.compile(r"[-:._]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0640]")
_STEMMERS = {"CYRILLIC": "russian", "GREEK": "greek", "ARABIC": "arabic", "TAMIL": "tamil"}
_LONGEST = 80
_PREFIX = 5

Analysis = tuple[tuple[str, ...], tuple[str, ...]]


def terms(text: str) -> list[str]:
    """Stems without stop words; identifiers whole and in parts; runs of letters in unspaced scripts."""
    return analyse(text)[0]


def analyse(text: str) -> tuple[list[str], list[str]]:
    """The terms, and the pairs of words that stand side by side."""
    found: list[str] = []
    words: list[str] = []
    for token in _tokenizer().analyze(unicodedata.normalize("NFKC", text)):
        parts, wholes = _analyse_token(token)
        words += parts
        found += wholes
    return words + found, [f"{first}_{second}" for first, second in pairwise(words)]


def prefixes(found: list[str]) -> list[str]:
    """The start of each word, which joins the forms that the stemmer does not know, in any language."""
    return [term[:_PREFIX] for term in found if len(term) >= _PREFIX - 1]


@lru_cache(maxsize=50_000)
def _analyse_token(token: str) -> Analysis:
    """The token's words in order, and its other terms."""
    if token[0] == "`":  # as code, `where` is a name
        word = token[1:-1]
        return ((word.lower(),), ()) if word.lower() in STOP_WORDS else _analyse_token(word)
    if re.match(f"[{SOUTHEAST_ASIAN}]", token):  # alphabets, in which two letters say too little
        return tuple(token[at : at + 3] for at in range(max(len(token) - 2, 1))), ()
    if re.match(f"[{UNSPACED}]", token):
        pairs = tuple(first + second for first, second in pairwise(token))
        return pairs or (token,), tuple(re.findall(f"[{HAN}]", token)) if pairs else ()
    if len(token) > _LONGEST:
        return (), (token[:_LONGEST].casefold(),)
    parts = [part.casefold() for part in _PART_BREAK.split(token) if part]
    words = tuple(_stem(part) for part in parts if part not in STOP_WORDS)
    if len(parts) < 2:
        return words, ()
    # `Cache::rememberForever` is also found by `rememberForever`, and `JavaScript` by `javascript`.
    names = [name for name in re.split("[-:.]+", token) if _PART_BREAK.search(name)]
    return words, tuple(dict.fromkeys(_stem(name.casefold()) for name in (token, *names)))


def _stem(word: str) -> str:
    script = unicodedata.name(word[0], "").partition(" ")[0]
    stem = "".join(_stemmer(_STEMMERS.get(script, "english")).analyze(word)) or word
    if stem.isascii():
        return stem
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", stem))) or stem


@cache
def _tokenizer() -> "TextAnalyzer":
    import tantivy

    return tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.regex(_TOKEN)).build()


@cache
def _stemmer(language: str) -> "TextAnalyzer":
    import tantivy

    return (
        tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.raw()).filter(tantivy.Filter.stemmer(language)).build()
    )
