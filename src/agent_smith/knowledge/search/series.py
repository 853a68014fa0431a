"""Picks from a series of dated or numbered documents: "3M in FY2022", "the latest policy", "yesterday"."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import pairwise

import numpy as np

from agent_smith.knowledge.index import editions
from agent_smith.knowledge.index.view import View
from agent_smith.knowledge.search.rarity import Rarity
from agent_smith.question.reading import Question
from agent_smith.text.terms import terms

_MOST = 40  # documents
_LATEST = re.compile(r"\b(?:latest|newest|most recent|current|up.to.date)\b", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Pick:
    views: list[View]  # narrowed to the documents
    question: Question  # without the words that only name them
    dated: bool  # the question gives their date or version
    certain: bool  # it gives their day, or asks for the latest


def pick(views: Sequence[View], question: Question) -> Pick | None:
    """The documents whose names share the most with the question, if it means to name them."""
    text, today = question.text, date.today()
    marks, spellings = editions.asked_marks(text, today), _spellings(text)
    if question.points_back:  # "and in 2021?" keeps the name, and "and its debts?" the year as well
        marks = marks or editions.asked_marks(next(iter(question.earlier)), today)
        spellings = _spellings(question.in_context) | spellings
    latest = bool(_LATEST.search(text)) and not marks
    # A date or a name counts for more than a plain word, and this question's for more than an earlier one's.
    weights = {term: 1 + (not word.islower()) * (1 + (word in text)) for term, word in spellings.items()}
    best = _best_named(views, weights | dict.fromkeys(marks, 2))
    found = [(view, run, shared) for view, run, shared in best if _is_meant(shared, spellings, latest)]
    if not found:
        return None
    common = set.intersection(*(shared for *_, shared in found))
    dated = any(shared & marks for *_, shared in found)
    rarity = Rarity(views)
    if not (
        dated
        or latest
        or any(2 * rarity.frequency(("edition", term)) > rarity.frequency(("title", term)) for term in common)
    ):
        return None  # most documents of that name have no date, so it is not that of a series
    if latest:
        newest = [(*view.keywords.latest(shared), view) for view, _, shared in found]
        _, run, view = max(newest, key=lambda one: one[0])
        found = [(view, run, common)] if run in view.layout.extent(run) else found
    narrowed = [(view, [run for owner, run, _ in found if owner is view]) for view in views]
    return Pick(
        [view.only(runs) for view, runs in narrowed if runs],
        _without(question, [spellings[term] for term in common if term in spellings], common),
        dated,
        latest or any(map(editions.is_day, common)),
    )


def _best_named(views: Sequence[View], weights: Mapping[str, int]) -> list[tuple[View, int, set[str]]]:
    """Each with the terms and marks that its name has."""
    scored = [(view, view.keywords.editions(weights, _MOST)) for view in views]
    top = max((score for _, scores in scored for score in scores.values()), default=0)
    asked, found = list(weights), []
    for view, scores in scored:
        if runs := [run for run in scores if scores[run] == top and run in view.layout.extent(run)]:
            rows = view.keywords.among(runs).presence([("edition", term) for term in asked])
            found += [
                (view, run, {asked[at] for at in np.flatnonzero(row)})
                for run, row in zip(runs, rows, strict=True)
            ]
    return found


def _without(question: Question, names: list[str], marks: set[str]) -> Question:
    """Without the words that picked the documents: in 3M's report, a passage that says "3M" is no better."""
    text = question.text
    for name in sorted(names, key=len, reverse=True):
        text = re.sub(rf"\b{re.escape(name)}\b(?:['’]s)?", "", text, flags=re.IGNORECASE)
    text = " ".join(
        re.sub(r"\w+", lambda word: "" if editions.marks(word[0]) & marks else word[0], text).split()
    )
    words = {word: question.words[word] for word in terms(text) if word in question.words}
    if not words:
        return question
    return replace(
        question, text=text, words=words, in_context=question.in_context.replace(question.text, text)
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
