"""Shortens sections without a model, to the sentences that say most of what is particular to each."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from agent_smith.text.markdown import blocks, link_labels, plain
from agent_smith.text.sentences import STOPS, sentences
from agent_smith.text.terms import terms
from agent_smith.text.tokens import head, tokens_in

_LENGTHS = range(25, 400)  # bytes of a sentence that can stand alone
_MOST_WEIGHED = 1500  # sentences of one section
_OPENING = 2  # the first sentence under a heading tends to say what follows
_AFTER_INITIAL = re.compile(r"(?<=\b[A-Z]\.) (?=[A-Z])")
_WORD_JOINER = "\u2060"  # keeps "J. Smith" in one sentence
_TITLE = re.compile(r"\A#+ .*\s+")  # which the source's heading repeats
_LINE_WRAP = re.compile(r"\n(?!\s*(?:[-+*•]|\d+[.)]) )\s*")


@dataclass(frozen=True, slots=True)
class _Sentence:
    text: str
    words: frozenset[str]
    opens: bool


def key_sentences(sections: Sequence[str], tokens: Sequence[int]) -> list[str]:
    """Each section within its number of tokens. Sentences keep their order, and come from all over it."""
    found = [_sentences(text) for text in sections]
    counts = [Counter(word for sentence in section for word in sentence.words) for section in found]
    spread = Counter(word for count in counts for word in count)
    everywhere = sum(counts, Counter[str]())
    total = sum(map(len, found))
    shortened = []
    for text, section, count, room in zip(sections, found, counts, tokens, strict=True):
        # A word counts if this section repeats it, and few other sections and not all sentences have it.
        weights = {
            word: math.log1p(times)
            * math.log((len(sections) + 1) / spread[word])
            * math.log(total / everywhere[word])
            for word, times in count.items()
        }
        if tokens_in(text) <= room:
            shortened.append(_TITLE.sub("", text.strip()))
        else:
            shortened.append(_choose(section, weights, room) or head(text.strip(), room))
    return shortened


def _choose(section: Sequence[_Sentence], weights: dict[str, float], room: int) -> str:
    def worth(at: int) -> float:
        words = section[at].words
        return (
            sum(weights[word] for word in words) / (len(words) + 5) * (_OPENING if section[at].opens else 1)
        )

    sizes = [tokens_in(sentence.text) + 1 for sentence in section]
    count = min(len(section), max(2, room * len(sizes) // max(sum(sizes), 1)))
    spans = [range(len(section) * at // count, len(section) * (at + 1) // count) for at in range(count)]
    best_of_each = sorted((max(span, key=worth) for span in spans), key=worth, reverse=True)
    chosen: dict[str, int] = {}
    first = [0] if section and section[0].opens else []
    by_worth = sorted(range(len(section)), key=worth, reverse=True)
    for at in (*best_of_each[:1], *first, *best_of_each, *by_worth):
        if sizes[at] <= room and section[at].text not in chosen:
            chosen[section[at].text] = at
            room -= sizes[at]
    return "\n".join(sorted(chosen, key=chosen.__getitem__))


def _sentences(text: str) -> list[_Sentence]:
    """Where it has little prose, as a log, a table or code has, its lines."""
    found: list[tuple[str, bool]] = []
    opens = True
    for block in blocks(text):
        if block.kind == "prose":
            prose = _LINE_WRAP.sub(" ", link_labels(plain(block.text)))
            for sentence in sentences(_AFTER_INITIAL.sub(_WORD_JOINER + " ", prose)):
                sentence = sentence.replace(_WORD_JOINER, "")
                if _stands_alone(sentence):
                    found.append((sentence, opens))
                    opens = False
        opens |= block.kind == "heading"
    if sum(len(sentence) for sentence, _ in found) < len(text) // 10:
        found = [
            (line.strip()[: _LENGTHS.stop], False) for line in text.splitlines() if re.search(r"\w", line)
        ]
    step = len(found) // _MOST_WEIGHED + 1
    # Numbers are left out, or every line of a log would be particular.
    return [
        _Sentence(sentence, frozenset(word for word in terms(sentence) if word.isalpha()), opens)
        for at, (sentence, opens) in enumerate(found)
        if opens or at % step == 0
    ]


def _stands_alone(sentence: str) -> bool:
    starts = sentence[0].isalnum() and not sentence[0].islower()
    return starts and len(sentence.encode()) in _LENGTHS and sentence.endswith(tuple(STOPS))
