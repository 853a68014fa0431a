"""Whether the collections have anything to do with a question, and whether the evidence answers it."""

import math
import re
from collections.abc import Sequence

import numpy as np

from agent_smith.knowledge.index.view import View
from agent_smith.knowledge.search.candidates import Candidates
from agent_smith.knowledge.search.ranking import Ranking
from agent_smith.knowledge.search.weights import chances, log_odds
from agent_smith.question.reading import Question
from agent_smith.text.terms import terms

_LONG_WORD = 7  # letters
_CODE = re.compile(r"(?=.*\d)(?=.*[a-z]).{4,}")


def is_related(found: Candidates) -> bool:
    if found.views[0].shipped:
        return log_odds(f"shipped, {found.mode}", relatedness(found)) > 0
    return log_odds(f"related, {found.mode}", relatedness(found)) > 0 or _is_quoted(found)


def _is_quoted(found: Candidates) -> bool:
    """The best passage has the question's code, such as E0502; all its words; or half, some side by side.

    Where every file is about the same thing, those words are not rare, and the model makes little of them.
    """
    best = int(found.scores.argmax())
    matched = [word for word, there in zip(found.words, found.present[best], strict=True) if there]
    whole = 0 < len(matched) == len(found.words)
    if found.question.wants == "nothing":  # a bare name can pass for small talk, but "thanks" is no name
        return whole and len(found.question.text.split()) == 1 and len(matched[0]) > _LONG_WORD
    most = 2 * len(matched) >= len(found.words) and found.measures["pairs"][best] > 0
    return whole or most or any(map(_CODE.fullmatch, matched))


def is_answered(ranking: Ranking, sent: Sequence[int]) -> bool:
    return log_odds(f"answered, {ranking.mode}", completeness(ranking, sent)) > 0


def is_named(view: View, question: Question) -> bool:
    """Whether the conversation has a word of the collection's name, such as "Laravel" or "Go"."""
    return any(word in question.words or word in question.topic for word in terms(view.name or ""))


def relatedness(found: Candidates) -> dict[str, float]:
    best, values, question = int(found.scores.argmax()), found.features, found.question
    coverage = values["coverage"][best]
    # A few pages lack most words by chance, and seldom share one with a question by chance.
    few = 0 if found.views[best].shipped else 1 / math.sqrt(1 + found.views[best].keywords.size)
    said = math.log1p(coverage * found.information)
    measures = {
        "constant": 1.0,
        **{name: values[name][best] for name in ("coverage", "coverage nearby", "bm25", "pairs")},
        "information matched": said,
        "information missed": math.log1p((1 - coverage) * found.information),
        "information, if all matched": said * (coverage > 0.99),
        "rarest word matched": (found.present[best] * list(found.words.values())).max(initial=0),
        "words known": found.known,
        "small collection": few,
        "coverage, in a small collection": coverage * few,
        "small talk": question.wants == "nothing",
        "after a question": bool(question.earlier),
        "pointing back": question.points_back,
        "topic, pointing back": values["topic, best in document, pointing back"][best],
        "topic, after a question": values["topic, best in document, after a question"][best],
    }
    if found.views[best].shipped:
        measures["names the collection"] = is_named(found.views[best], question)
    if found.mode == "vectors":
        cosines = values["cosine"]
        measures |= {
            "cosine": cosines[best],
            "highest cosine": cosines.max(),
            "cosine above the rest": (lead := cosines.max() - np.median(cosines)),
            "cosine above the rest, if words are unknown": lead * (1 - found.known),
            "cosine, in a small collection": cosines.max() * few,
            "cosine, if words are unknown": cosines.max() * (1 - found.known),
            "cosine, after a question": values["cosine, after a question"][best],
            "cosine in context, pointing back": values["cosine in context, pointing back"][best],
        }
    return measures


def completeness(ranking: Ranking, sent: Sequence[int]) -> dict[str, float]:
    """`sent` are places in the ranking."""
    found, chance = ranking.found, chances(ranking.scores)
    weights = np.array(list(found.words.values()))
    missing = weights[~found.present[ranking.order[sent]].any(axis=0)]
    measures = relatedness(found) | {
        "chance of the best": chance[0],
        "chance left out": math.log(max(1 - chance[sent].sum(), 1e-3)),
        "share of words in no passage": missing.sum() / (found.information or 1),
        "rarest word in no passage": missing.max(initial=0),
    }
    if "ranker" in ranking.features:
        measures["ranker"] = ranking.features["ranker"][sent].max()
    return measures
