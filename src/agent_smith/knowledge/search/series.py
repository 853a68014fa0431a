"""Picks from a series of dated or numbered documents: "3M in FY2022", "the latest policy", "yesterday"."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import pairwise

import numpy as np

from agent_smith.knowledge.index import editions
from agent_smith.knowledge.index.view import View
from agent_smith.question.reading import Question
from agent_smith.text.terms import terms

_MOST = 40  # documents
_LATEST = re.compile(r"\b(?:latest|newest|most recent|current|up.to.date)\b", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Pick:
    views: list[View]  # narrowed to the documents
    question: Question  # without the words that only name them
    dated: bool  # the question gives their date or version
    certain: bool  # the question gives a day, or asks for the latest


def pick(views: Sequence[View], question: Question) -> Pick | None:
    """The documents whose names share the most with the question, if it means to name them."""
    text, today = question.text, date.today()
    marks, spellings = editions.asked_marks(text, today), _spellings(text)
    if question.points_back:  # "and in 2021?" keeps the name, and "and its debts?" the year as well
        marks = marks or editions.asked_marks(next(iter(question.earlier)), today)
        if not any(view.keywords.frequency(("edition", term)) for term in spellings for view in views):
            spellings |= _spellings(question.in_context)
    asked = [*marks, *spellings]
    found = []
    for view in views:
        orders = view.keywords.editions(asked, _MOST)
        runs = [run for run in sorted(orders) if view.layout.holds(np.array([run]))[0]]
        if not runs:
            continue
        rows = view.keywords.among(runs).presence([("edition", term) for term in asked])
        for run, row in zip(runs, rows, strict=True):
            found.append((view, run, orders[run], {asked[at] for at in np.flatnonzero(row)}))
    most = max((len(shared) for *_, shared in found), default=0)
    latest = bool(_LATEST.search(text)) and not marks
    found = [one for one in found if len(one[3]) == most and _is_meant(one[3], spellings, latest)]
    if not found:
        return None
    if latest:
        found = [max(found, key=lambda one: one[2])]
    common = set.intersection(*(shared for *_, shared in found))
    naming = [spellings[term] for term in common if term in spellings]
    naming += [word for word in re.findall(r"\w+", text) if editions.marks(word) & common]
    dropped = set(terms(" ".join(naming)))
    words = {word: weight for word, weight in question.words.items() if word not in dropped}
    narrowed = [(view, [run for owner, run, *_ in found if owner is view]) for view in views]
    return Pick(
        [view.only(runs) for view, runs in narrowed if runs],
        replace(question, words=words or question.words),
        any(shared & marks for *_, shared in found),
        latest or any(map(editions.is_day, common)),
    )


def _spellings(text: str) -> dict[str, str]:
    """By term, the words that it stands for. A file's name may run two words together, as in BESTBUY."""
    words = [word for word in re.findall(r"[^\W_]+", text)[:100] if not editions.marks(word)]
    words[:1] = [word.lower() if word.istitle() else word for word in words[:1]]
    phrases = [*words, *map(" ".join, pairwise(words))]
    return {
        term: phrase
        for phrase in reversed(phrases)
        for term in terms(phrase.lower().replace(" ", ""))
        if not term.isdigit()
    }


def _is_meant(shared: set[str], spellings: dict[str, str], latest: bool) -> bool:
    """A year alone or a plain word alone is more likely what the question is about than a document's name."""
    words = [spellings[term] for term in shared if term in spellings]
    if not words:
        return any(map(editions.is_day, shared))
    return latest or len(words) < len(shared) or not all(word.islower() for word in words)
