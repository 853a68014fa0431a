"""Finds every place where a text has a word or phrase."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import takewhile
from unicodedata import normalize

from agent_smith.text.scripts import UNSPACED
from agent_smith.text.sentences import sentence_spans
from agent_smith.text.terms import terms

_NOT_ASCII = re.compile("[^\\x00-\\x7f]+")
_ACCENTS = re.compile("[\u0300-\u036f]")
_LETTER = re.compile(rf"[^\W_{UNSPACED}]")
_LONGEST_QUOTE = 200  # characters


def folded(text: str) -> str:
    """Without case and accents. It keeps its lines."""
    return text.lower() if text.isascii() else _NOT_ASCII.sub(lambda run: _folded_run(run[0]), text.lower())


@lru_cache(maxsize=4096)
def _folded_run(run: str) -> str:
    return normalize("NFC", _ACCENTS.sub("", normalize("NFKD", run))).casefold()


class Phrase:
    """A plain word is found in any form, as "boilers" by "boiler". A name must stand as it is given."""

    def __init__(self, text: str, *, exact: bool = False) -> None:
        self.text = text
        self._stems: dict[str, list[str]] = {}
        parts = []
        for word in re.split(r"[\s-]+", text.strip(" -")) if text.strip(" -") else [text]:
            plain = folded(word)
            if exact or not word.isalpha() or not terms(word) or re.search(f"[{UNSPACED}]", word):
                parts.append(re.sub("['’]", "['’]", re.escape(plain)))
            elif word.isascii() and not word.islower():
                parts.append(re.escape(plain) + "s?" * (len(word) > 2))
            else:
                start = _root(plain)
                self._stems[group := f"word{len(parts)}"] = terms(plain)
                parts.append(rf"(?P<{group}>{re.escape(start)}[^\W_]*)")
        self.start = _root(folded(text)) if self._stems else text  # of every form, if it is one word
        self._pattern = re.compile(r"[\s*_`-]{1,9}".join(filter(None, parts)) or "(?!)")

    def places(self, text: str) -> Iterator[int]:
        """In a text that is `folded`."""
        for match in self._pattern.finditer(text):
            start, end = match.span()
            # Tested here, because a pattern that starts with a letter is many times faster.
            inside = any(
                at and _LETTER.match(text, at - 1) and _LETTER.match(text, at) for at in (start, end)
            )
            longer = match[0][-1].isalnum() and end - start < 2 and text.startswith(("+", "#"), end)  # C++
            if not (inside or longer) and all(
                terms(match[word]) == stem for word, stem in self._stems.items()
            ):
                yield start

    def is_in(self, text: str) -> bool:
        return self.is_in_folded(folded(text))

    def is_in_folded(self, text: str) -> bool:
        return next(self.places(text), None) is not None

    def sentences(self, text: str) -> Iterator[tuple[int, str]]:
        """Those that have it, each with its place. Of a long one, the part around it."""
        plain, lines = folded(text), text.split("\n")
        number = seen = offset = 0
        last = -1
        for place in self.places(plain):
            passed = plain.count("\n", seen, place)
            offset += sum(len(line) + 1 for line in lines[number : number + passed])
            number, seen = number + passed, place
            if number != last:
                last = number
                # Folding seldom changes a line's length by much.
                column = min(place - plain.rfind("\n", 0, place) - 1, len(lines[number]) - 1)
                start, end = self._within(lines[number], column)
                yield offset + start, shortened(lines[number][start:end], _LONGEST_QUOTE)

    @staticmethod
    def _within(line: str, at: int) -> tuple[int, int]:
        near = max(0, at - 10 * _LONGEST_QUOTE)
        spans = [(near + a, near + b) for a, b in sentence_spans(line[near : at + 10 * _LONGEST_QUOTE])]
        start, end = next((span for span in spans if span[1] > at), (0, len(line)))
        if end - start > _LONGEST_QUOTE and at - start > _LONGEST_QUOTE // 2:
            start = line.find(" ", at - _LONGEST_QUOTE // 2, at) + 1 or at
        return start, end


def _root(word: str) -> str:
    """What all forms of the word start with: "countr" for "country" and for "countries"."""
    pairs = zip(word, folded("".join(terms(word)[:1])), strict=False)
    root = "".join(letter for letter, _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
    return (root[:-1] if len(root) > 3 and root[-1] in "iy" else root) or word


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length].rpartition(' ')[0] or text[:length]} …"
