"""Trims passages to the sentences and code that answer, for a model that reads slowly."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from agent_smith.agent.intent import wants_explanation
from agent_smith.agent.prompt.wording import label
from agent_smith.agent.statements import statements
from agent_smith.knowledge.search.instructions import has_inline_command
from agent_smith.messages import Source
from agent_smith.question.reading import Question
from agent_smith.text.markdown import blocks, without_link_targets
from agent_smith.text.terms import terms
from agent_smith.text.tokens import tokens_in

_PASSAGES = 5
# Tokens in all, and the least odds of a piece against the likeliest. One example shows how to do a
# thing, and a second is a distraction; a fact is harder to place.
_FOR_HOW_TO, _FOR_FACTS = (130, 0.35), (160, 0.12)
_SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s+(?=[A-Z`\"\[*])|(?<=[。！？])|\n(?=\s*(?:[-*+]|\d+\.) )")
_TERM_OF_DEFINITION = re.compile(r"^(`[^`\n]+`(?: \S+)?)\n+(?=[A-Z])", re.MULTILINE)
_SECOND_STEP = re.compile(r"^2[.)] ", re.MULTILINE)  # part of a procedure is worse than none
_INLINE_CODE = re.compile(r"`\$?([^`\n(]+)[^`\n]*`")


@dataclass(slots=True, eq=False)
class _Piece:
    """A sentence, a table, or a statement of code."""

    rank: int  # of its passage
    place: int
    text: str
    fence: str  # the opening line of its code block; empty for prose
    terms: set[str]
    samples_before: int  # code blocks in its passage
    statements_before: int  # in its code block
    odds: float = 0.0
    introduction: "_Piece | None" = None  # code means little without the sentence about it

    def with_context(self) -> list["_Piece"]:
        return [self.introduction, self] if self.introduction else [self]


def excerpts(passages: Sequence[Source], question: Question) -> list[Source]:
    """The passages that have something to add, likeliest first."""
    passages = passages[:_PASSAGES]
    by_passage = [list(_pieces(rank, passage.text)) for rank, passage in enumerate(passages)]
    pieces = [piece for own in by_passage for piece in own]
    if not by_passage or not by_passage[0]:
        return list(passages)
    weights = _rarity(question, pieces)
    for passage, own in zip(passages, by_passage, strict=True):
        gap = max(1 - passage.score / passages[0].score, 0) if passages[0].score > 0 else 0
        _weigh(own, weights, set(terms(passage.heading)), gap, wants_code=question.asks_how)
    pieces.sort(key=lambda piece: -piece.odds)

    # In prose the answer is often a sentence away from the question's words, so the best passage stays whole.
    best = passages[0]
    whole = "`" not in best.text or bool(_SECOND_STEP.search(best.text)) or wants_explanation(question.text)
    # Search put the user's own collection first, and another's code sample must not displace it.
    likeliest = next(piece for piece in pieces if passages[piece.rank].collection == best.collection)
    tokens, least = _FOR_HOW_TO if question.asks_how else _FOR_FACTS
    kept = list(by_passage[0]) if whole else likeliest.with_context()
    tokens -= tokens_in(label(passages[kept[0].rank])) + sum(tokens_in(piece.text) for piece in kept)
    tokens = max(tokens, 60) if whole else tokens
    for piece in pieces:
        opens = all(other.rank != piece.rank for other in kept)
        added = [one for one in piece.with_context() if one not in kept]
        cost = sum(tokens_in(one.text) for one in added) + opens * tokens_in(label(passages[piece.rank]))
        if cost <= tokens and piece.odds >= least * pieces[0].odds:
            kept += added
            tokens -= cost

    chosen = {piece.rank: [one for one in by_passage[piece.rank] if one in kept] for piece in kept}
    return [
        passages[rank] if whole and not rank else replace(passages[rank], text=_joined(own))
        for rank, own in chosen.items()
    ]


def _pieces(rank: int, text: str) -> Iterator[_Piece]:
    place = samples = 0
    for block in blocks(_TERM_OF_DEFINITION.sub(r"\1: ", text)):
        fence, parts = "", [block.text]
        if block.kind == "code":
            fence, _, code = block.text.partition("\n")
            fence, parts = fence.strip(" \t>").split(" ")[0], statements(re.sub(r"\n.*[`~]{3}\s*$", "", code))
        elif block.kind != "table":
            sentences = _SENTENCE_BREAK.split(without_link_targets(block.text))
            parts = [" ".join(sentence.split()) for sentence in sentences if sentence.strip()]
        for at, part in enumerate(parts):
            yield _Piece(rank, place + at, part, fence, set(terms(part)), samples, at if fence else 0)
        place, samples = place + len(parts), samples + bool(fence)


def _rarity(question: Question, pieces: list[_Piece]) -> dict[str, float]:
    """The question's terms, weighted to add up to 1. One that every piece has tells none apart."""
    counts = Counter(term for piece in pieces for term in piece.terms)
    rarity = {
        term: emphasis * math.log(1 + len(pieces) / counts[term])
        for term, emphasis in question.words.items()
        if counts[term]
    }
    return {term: value / sum(rarity.values()) for term, value in rarity.items()}


def _weigh(
    pieces: list[_Piece], weights: dict[str, float], heading: set[str], gap: float, *, wants_code: bool
) -> None:
    """The odds that each piece holds the answer. The weights come from a fit on `benchmarks/dialogues`."""
    for _, run in groupby(pieces, lambda piece: piece.samples_before):
        sentences: list[_Piece] = []
        for piece in run:
            if piece.fence:
                piece.introduction = _introduction(piece, sentences, weights)
                score = 0.7 * any(_names(sentence, piece) for sentence in sentences)
                score += 2.4 + 1.2 * piece.fence[-1].isalnum() if wants_code else 1.0
            else:
                sentences.append(piece)
                score = 0.6 * ("`" in piece.text) + 2.2 * has_inline_command(piece.text) * wants_code
                score -= 1.7 * piece.text.endswith(":")
            said = piece.with_context()[0].terms
            score += 1.1 * _match(said, weights) + 1.5 * _match(heading | said | piece.terms, weights)
            score -= 3.8 * gap + 0.4 * math.log1p(piece.rank)
            score -= 1.1 * math.log1p(piece.samples_before) + 0.55 * math.log1p(piece.statements_before)
            piece.odds = math.exp(score)


def _match(found: set[str], weights: dict[str, float]) -> float:
    return sum(weight for term, weight in weights.items() if term in found)


def _introduction(code: _Piece, sentences: list[_Piece], weights: dict[str, float]) -> _Piece | None:
    """The sentence just before it, or one that names something in it. Any other would be misread as its."""
    naming = [sentence for sentence in reversed(sentences) if _names(sentence, code)]
    return max(
        [*naming, *sentences[-1:]],
        key=lambda sentence: _match(sentence.terms, weights) + 0.5 * (sentence in naming),
        default=None,
    )


def _names(sentence: _Piece, code: _Piece) -> bool:
    return any(name in code.text for name in _INLINE_CODE.findall(sentence.text))


def _joined(pieces: list[_Piece]) -> str:
    paragraphs = []
    for fence, run in groupby(pieces, lambda piece: piece.fence):
        text, last = "", None
        for piece in run:
            skipped = last is not None and piece.place != last + 1
            text += ("\n…\n" if skipped else "\n") + piece.text
            last = piece.place
        paragraphs.append(f"{fence}{text}\n{re.sub(r'[^`~].*', '', fence)}" if fence else text.lstrip())
    return "\n".join(paragraphs)
