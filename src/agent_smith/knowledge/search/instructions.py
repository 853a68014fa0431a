"""For "how do I": among passages on the right subject, favours the one that shows the plain way to do it.

The weights come from a fit on the dialogues in `benchmarks/dialogues`, leaving out the unseen ones.
"""

import math
import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from agent_smith.knowledge.search.candidates import Scores
from agent_smith.messages import Source
from agent_smith.question.reading import Question
from agent_smith.text.terms import terms

_INLINE_CODE = re.compile(r"(?<!`)`[^`\n]+`")
_INLINE_COMMAND = re.compile(r"(?<![\w`])`(?:--\w|[\w-]+ [\w=-])")
_NAMED_LANGUAGE = re.compile(r"```\w")
_SHELL = re.compile(r"```(?:shell|bash|sh|console|powershell)\b")
# How an addition to the main way opens.
_ASIDE = re.compile(
    r">|```|(?:alternatively|or|in addition|additionally|however|likewise|similarly|instead|otherwise"
    r"|as an alternative|as you can see|of course|finally|next|then|for example|note)\b|[^.\n]{0,40}\balso\b",
    re.IGNORECASE,
)
_FULL_LENGTH = 500


def for_how_to(
    question: Question, passages: Sequence[Source], scores: Scores, cosines: Scores, on_topic: Scores
) -> Scores:
    """New scores, of which the best is as high as before."""
    asked = {*question.words, *(word for earlier in question.earlier for word in _words(earlier))}
    bonus = 1.1 * cosines + 0.12 * on_topic * question.points_back
    for at, passage in enumerate(passages):
        text = passage.text
        bonus[at] += (
            0.22 * ("```" in text or has_inline_command(text))
            + 0.08 * bool(_INLINE_CODE.search(text))
            + 0.08 * bool(_NAMED_LANGUAGE.search(text))  # a bare fence often holds output
            + 0.1 * bool(_SHELL.search(text))
            + 0.15 * min(len(text) / _FULL_LENGTH, 1)
            - 0.1 * bool(_ASIDE.match(text))
            - 0.09 * math.log1p(len(_words(passage.heading) - asked))  # a narrower case than was asked about
        )
    raised = scores + scores.max() * bonus
    return np.asarray(raised - raised.max() + scores.max())


def has_inline_command(text: str) -> bool:
    return bool(_INLINE_COMMAND.search(text))


@lru_cache(maxsize=1024)
def _words(line: str) -> frozenset[str]:
    return frozenset(terms(line))
