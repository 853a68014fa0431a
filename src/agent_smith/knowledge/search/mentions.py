"""Finds the documents that a text calls by their titles or aliases, and mends misspelt names."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import lru_cache
from typing import Literal

from agent_smith.knowledge.index.view import View
from agent_smith.knowledge.search.rarity import Rarity
from agent_smith.question.reading import Question
from agent_smith.text.terms import terms

Where = Literal["question", "passage", "link"]

_TITLES = 30  # that are compared with the text
_MOST_OF = 2 / 3  # of a title, by the rarity of its words, must be there
_DISTINCT = 2 / 3  # the rarity that sets a name apart from an everyday phrase
_WORD = re.compile(r"[^\W_]+")
_QUALIFIER = re.compile(r"\(.*\)\s*$")  # as in "Mercury (planet)"


@dataclass(frozen=True, slots=True)
class Mention:
    view: View
    run: int  # the document's first passage
    places: frozenset[int]  # of the text's words that name it
    strength: float


def mentioned(views: Sequence[View], text: str, kind: Where = "question") -> list[Mention]:
    """In the text's order. A passage writes names with capitals. A link must give one exactly."""
    rarity = Rarity(views)
    words = [(term, not word.islower()) for word in _WORD.findall(text) for term in _terms(word)]
    weights = {term: rarity.of(term) for term, capital in words if capital or kind != "passage"}
    found = [
        Mention(view, run, *match)
        for view in views
        for run, titles in view.keywords.titled(weights, _TITLES, 0 if kind == "link" else _DISTINCT).items()
        for title in titles
        for match in _matches(title, words, rarity, kind)
        if run in view.layout.extent(run)
    ]
    kept: dict[int, Mention] = {}
    for one in sorted(found, key=lambda one: -one.strength):  # the fullest name wins a stretch of text
        if not any(one.places & other.places for other in kept.values()):
            kept.setdefault(one.run, one)
    return sorted(kept.values(), key=lambda one: min(one.places))


def _matches(
    title: str, words: list[tuple[str, bool]], rarity: Rarity, kind: Where
) -> Iterator[tuple[frozenset[int], float]]:
    name = [term for word in _WORD.findall(_QUALIFIER.sub("", title)) for term in _terms(word)]
    weights = {term: rarity.of(term) for term in name}
    total = sum(weights.values())
    qualifier = {*terms(title)} - {*name}
    for start, (term, _) in enumerate(words):
        if term not in weights:
            continue
        window = range(start, min(start + len(name) + 1, len(words)))  # with room for a middle name
        places = {words[at][0]: at for at in reversed(window) if words[at][0] in weights}
        weight = sum(weights[term] for term in places)
        whole, capitals = len(places) == len(weights), all(words[at][1] for at in places.values())
        if kind == "link":
            is_name = whole and len(words) == len(name)
        elif capitals:
            is_name = weight >= _DISTINCT and (whole or (len(places) > 1 and weight >= _MOST_OF * total))
        else:
            is_name = kind == "question" and whole and len(name) > 1 and weight >= 1
        if is_name:
            # Among namesakes, the one whose qualifier the text has, and else the one without any.
            fit = sum(1 if any(term == word for word, _ in words) else -1 for term in qualifier)
            yield frozenset(places.values()), weight**2 / total + fit * 1e-3


@lru_cache(maxsize=4096)
def _terms(word: str) -> list[str]:
    return terms(word.lower())


def respell(views: Sequence[View], question: Question) -> Question:
    """A word that no passage has gives way to a word of a title that is nearly the same."""
    rarity = Rarity(views)
    text, in_context, words = question.text, question.in_context, dict(question.words)
    for word in list(dict.fromkeys(re.findall(r"\b[^\W\d_]{5,}\b", text)))[:50]:
        typed = word.lower()
        if any(term not in words or rarity.frequency(("word", term)) for term in _terms(typed)):
            continue
        known = (one for view in views if not view.shipped for one in view.keywords.spellings(typed[0]))
        alike = [one for one in known if abs(len(one) - len(word)) < 2]
        # One letter in five may be wrong in a name, and one in seven in a word without a capital.
        for meant in get_close_matches(typed, alike, 1, 6 / 7 if word.islower() else 4 / 5):
            emphasis = max((words.pop(term) for term in _terms(typed)), default=1.0)
            words |= dict.fromkeys(_terms(meant), emphasis)
            written = meant if word.islower() else meant.title()
            text, in_context = text.replace(word, written), in_context.replace(word, written)
    return replace(question, text=text, in_context=in_context, words=words)
