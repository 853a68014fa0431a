"""Checks a finished answer against its sources by their words, with no model call."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import unquote

from agent_smith.agent.check.figures import figures, readings
from agent_smith.agent.check.specifics import URL, Specific, specifics, trim_url
from agent_smith.messages import Source
from agent_smith.text.markdown import code_blocks, without_code
from agent_smith.text.sentences import QUESTION_MARKS, sentence_spans
from agent_smith.text.terms import terms

_LEAST_SHARE = 0.6  # of a sentence's terms, in the one passage that supports it
_LETTER = re.compile(r"[^\W\d]")
_CITATION = re.compile(r"\[(\d{1,3})\]")


@dataclass(frozen=True, slots=True)
class Supported:
    """A sentence or code block, in code points, and the number of the source that says the same."""

    start: int
    end: int
    source: int


@dataclass(frozen=True, slots=True)
class AnswerCheck:
    supported: tuple[Supported, ...]
    unsupported: tuple[Specific, ...]  # to be worded "not found in your sources": they may still be true


def check_answer(answer: str, sources: Sequence[Source], question: str) -> AnswerCheck:
    """`question` is all else that the answer may repeat: what the user gave, and tool output."""
    given = _Given("\n".join([question, *(f"{s.source}\n{s.heading}\n{s.text}" for s in sources)]))
    unsupported = tuple(item for item in specifics(answer) if not given.holds(item, answer))
    passages = {source.number: set(terms(f"{source.heading}\n{source.text}")) for source in sources}
    asked = set(terms(question))
    doubted = bytearray(len(answer))
    for item in unsupported:
        doubted[item.start] = 1
    supported = tuple(
        Supported(start, end, number)
        for start, end in statements(answer)
        if not any(doubted[start:end])
        and (number := _supporter(answer[start:end], passages, asked)) is not None
    )
    return AnswerCheck(supported, unsupported)


class _Given:
    """What the model was given, in the forms in which it is looked up."""

    def __init__(self, text: str) -> None:
        lower = text.lower().replace("\\_", "_")
        self._names = set(re.findall(r"\w+", lower, re.A))
        for joint in "-:/":
            self._names.update(re.findall(rf"[\w-]+(?:{joint}[\w-]+)*", lower, re.A))
        self._names |= {name.rstrip("-") for name in self._names}  # of `backup-*.zip`
        self._names.update(map("".join, re.findall(r"\b([a-z]+)[ -](\d\w*)", lower)))  # G-20 is G20
        self._figures = figures(text)
        links = URL.findall(lower) + re.findall(r"(?<![\w./-])[\w-]+(?:\.[\w-]+)+(?:/[\w./%-]*)?", lower)
        self._pages = {_page(trim_url(link)) for link in links}

    def holds(self, item: Specific, answer: str) -> bool:
        if item.kind == "number":
            return not self._figures.isdisjoint(readings(answer, item.start, item.end))
        if item.kind == "url":
            page = _page(item.text)
            return any(known == page or known.startswith(f"{page}/") for known in self._pages)
        return item.text.lower() in self._names


def _page(url: str) -> str:
    return re.sub(r"^(?:https?://)?(?:www\.)?|#.*", "", unquote(url).lower()).rstrip("/")


def statements(answer: str) -> list[tuple[int, int]]:
    """Where each code block and each sentence is, but for questions and what has no word in it."""
    spans = [(block.code_start, block.code_start + len(block.code)) for block in code_blocks(answer)]
    spans += sentence_spans(without_code(answer))
    texts = ((start, answer[start:end].rstrip()) for start, end in sorted(spans))
    return [
        (at, at + len(text))
        for at, text in texts
        if _LETTER.search(text) and not text.endswith(QUESTION_MARKS)
    ]


def _supporter(statement: str, passages: dict[int, set[str]], asked: set[str]) -> int | None:
    """The passage with most of the statement's terms. One that the model cites wins if it has enough."""
    said = set(terms(_CITATION.sub("", statement)))
    cited = {int(number) for number in _CITATION.findall(statement)}
    added = said - asked  # words that only repeat the question show no support
    shares = {}
    for number, passage in passages.items():
        shared = said & passage
        has_enough = len(shared) >= max(2, _LEAST_SHARE * len(shared | added))
        if has_enough and 2 * len(added & passage) >= len(added):
            shares[number] = len(shared)
    return max(shares, key=lambda number: (number in cited, shares[number]), default=None)
