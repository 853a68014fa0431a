"""Finds the sections that a long question names, as in "…, going by the balance sheet"."""

import re
from collections import defaultdict
from itertools import groupby

from agent_smith.knowledge.search.candidates import Candidates, Located
from agent_smith.knowledge.search.passages import Passages
from agent_smith.text.terms import terms

_LONG = 4  # words; in a shorter question, the ranking gives a heading its due
_LARGEST = 5000  # passages of a document whose headings are read
_MOST = 2  # sections
_ASIDE = re.compile(r"\(.*?\)")


def named_sections(found: Candidates, best: int, passages: Passages) -> list[Located]:
    """In the best passage's document: the closest passage of each section whose heading a phrase gives."""
    view, key = found.place(best)
    extent = view.layout.extent(key)
    if len(found.words) < _LONG or len(extent) > _LARGEST:
        return []
    sections = defaultdict(list)
    for at, hit in passages.fetch(extent).items():
        sections[hit.source.heading.rpartition(" > ")[2]].append(at)
    words, rarity = [("word", word) for word in found.words], list(found.words.values())
    return [
        (view, ids[(view.keywords.among(ids).presence(words) @ rarity).argmax()])
        for ids in map(sections.__getitem__, _named(list(sections), terms(found.question.text)))
    ]


def _named(headings: list[str], asked: list[str]) -> list[str]:
    """For each phrase, the heading of which it covers most, if that is a third or more. Longest first."""
    named: dict[frozenset[str], tuple[float, str]] = {}
    for heading in headings:
        words = set(terms(_ASIDE.sub("", heading)))
        for phrase in (frozenset(run) for there, run in groupby(asked, words.__contains__) if there):
            if len(phrase) > 1 and 3 * len(phrase) >= len(words):
                named[phrase] = max(named.get(phrase, (0, "")), (len(phrase) / len(words), heading))
    longest = sorted(named, key=lambda phrase: (len(phrase), named[phrase]), reverse=True)
    return [named[phrase][1] for phrase in longest[:_MOST]]
