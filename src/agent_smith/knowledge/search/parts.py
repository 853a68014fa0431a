"""Splits a question that asks several things, or asks in several sentences, so that each is searched for."""

import re
from dataclasses import replace

from agent_smith.question.reading import Question
from agent_smith.text.sentences import SENTENCE_BREAK
from agent_smith.text.terms import analyse

_MOST = 3
_BREAK = re.compile(
    rf"{SENTENCE_BREAK.pattern}|[:;] "
    r"|,? and (?=(?:how|what|when|where|which|who|why)\b)|, and (?=(?:can|do|is)\b)"
)


def parts_of(question: Question) -> list[Question]:
    """Each is read as a follow-up to the whole. There are none if it is all of a piece, or a pasted text."""
    parts = []
    for text in filter(None, _BREAK.split(question.text)):
        found, pairs = analyse(text)
        words = {word: question.words[word] for word in found if word in question.words}
        if len(words) > 1:
            rest = {word: weight for word, weight in question.words.items() if word not in words}
            part = replace(question, text=text, words=words, pairs=pairs, points_back=False)
            parts.append(replace(part, earlier={question.text: 1.0}, topic=rest))
    return parts if 1 < len(parts) <= _MOST and not question.has_paste else []
