"""What a search takes from a question and the conversation before it."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from agent_smith.messages import Message
from agent_smith.text.terms import analyse, terms

_ANSWER_WEIGHT = 0.4  # an answer names the subject well, but may be wrong

# These cues are English. In other languages, how much a question says by itself decides alone.
_NEW_TOPIC = re.compile(
    r"^\W*(?:(?:ok(?:ay)?|now|thanks?(?: you)?|and|so)\W+)*(?:"
    r"(?:on |onto |to )?(?:an? )?(?:completely |totally )?(?:different|new|unrelated|separate) "
    r"(?:topic|subject|question|note|matter)"
    r"|(?:let'?s )?(?:chang|switch)\w* (?:of |the )?(?:topics?|subjects?|gears)"
    r"|(?:for )?something (?:else|(?:completely )?different)"
    r"|unrelated(?:ly)?|off[- ]topic|moving on|forget (?:that|it)"
    r")\s*[,:;.!—–-]+\s*(?:but )?(?=\w)",
    re.IGNORECASE,
)
# What to do with the subject. No passage needs to say it, yet as a rare word it would outweigh the subject.
_INSTRUCTION = re.compile(
    r"^\W*(?:please )?(?:list (?:all|every|the)|summari[sz]e|describe|compare) (?=\w)", re.IGNORECASE
)
_POINTS_BACK = re.compile(
    r"^\W*(?:and|or|but|so|also|what about|how about|what if)\b"
    r"|\b(?:it|its|them|their|one|ones|they|those|these|this|he|she|his|her|him|same|else|instead)\b"
    r"|\b(?:that|there)\W*$|\b(?:do|does|is|from|for|with|of|about) that\b",
    re.IGNORECASE,
)
_ASKS_HOW = re.compile(
    r"\bhow (?:do (?:i|we|you)|can|to|should|would)\b|\b(?:command|syntax|example)\b"
    r"|\b(?:which|what) (?:\w+ )?(?:method|function|option|flag|class)\b",
    re.IGNORECASE,
)
_ASKS_FACT = re.compile(
    r"\b(?:why|who|where (?:is|are|does)|how (?:many|much)|(?:what|when) (?:is|are|was|were))\b",
    re.IGNORECASE,
)
# Rare in documents, so they would weigh much, yet they say little about the subject.
_FILLERS = """again anything best else exactly explain good hello hey hi know let many mean much myself need
    now ok okay one really remind something sorry tell thank thing think want way wonder"""
_QUESTION_WORDS = """
    wie wer wen wem wann warum wo woher wofür womit welche welcher welches welchen welchem
    viel viele ich qué cuál cuáles quién quiénes cuándo dónde cómo cuánto cuántos cuánta
    cuántas puedo quel quelle quels quelles qui quoi quand où combien pourquoi je quale
    quali quanto quanti perché qual quem onde hoe wat welke waarom wanneer waar что кто как
    какой какая какие какое каком когда где почему сколько ne nedir kim kimdir hangi hangisi
    kaç nasıl neden nerede gì nào nhiêu đâu ما ماذا متى أين كيف لماذا كم هل क्या कौन कब कहाँ
    कैसे क्यों कितने किस किसने 什么 多少 哪个 哪些 哪里 怎么 如何 为什么 谁 吗 อะไร ใคร ที่ไหน เมื่อใด อย่างไร"""


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    words: dict[str, float]  # each with its emphasis
    pairs: list[str]
    earlier: dict[str, float]  # the questions before it that still bear on it, latest first, with weights
    topic: dict[str, float]  # their words, and the last answer's
    in_context: str  # read after those questions, an embedder works out what "it" stands for
    points_back: bool
    asks_how: bool


def read_question(text: str, history: Sequence[Message]) -> Question:
    text = _clip(text, 2000)
    history = () if _NEW_TOPIC.match(text) else history
    text = _INSTRUCTION.sub("", _NEW_TOPIC.sub("", text))
    earlier = _earlier_questions(history)
    said = dict(earlier)
    if earlier and history[-1].role == "assistant":
        said[_clip(history[-1].text, 600)] = _ANSWER_WEIGHT
    topic: dict[str, float] = defaultdict(float)
    for sentence, weight in said.items():
        for word in dict.fromkeys(terms(sentence)):
            topic[word] += weight * _emphasis(word)
    weightiest = sorted(earlier, key=lambda asked: -earlier[asked])[:2]
    words, pairs = analyse(text)
    return Question(
        text=text,
        words={word: _emphasis(word) for word in words},
        pairs=list(dict.fromkeys(pairs)),
        earlier=earlier,
        topic=topic,
        in_context=" ".join([*(asked for asked in reversed(earlier) if asked in weightiest), text]),
        points_back=bool(earlier) and (not words or bool(_POINTS_BACK.search(text))),
        asks_how=_asks_how([text, *earlier]),
    )


def _earlier_questions(history: Sequence[Message]) -> dict[str, float]:
    """A run of follow-ups is about the question that began it, however long ago. Those before that fade."""
    found: dict[str, float] = {}
    weight, subject_found = 1.0, False
    for message in reversed(history[-40:]):
        if message.role != "user" or not (said := _clip(message.text, 300).strip()):
            continue
        stands_alone = bool(_NEW_TOPIC.match(said)) or _has_own_subject(said)
        if stands_alone and not subject_found:
            weight, subject_found = 1.0, True
        if weight >= 0.2:
            found.setdefault(_NEW_TOPIC.sub("", said), weight)
        weight *= 0.5 if subject_found else 0.6
        if _NEW_TOPIC.match(said):
            break
    return found


def _asks_how(questions: list[str]) -> bool:
    """Latest first. One that says neither, such as "and remove it?", is of the kind of the one before."""
    for question in questions:
        if _ASKS_HOW.search(question):
            return True
        if _ASKS_FACT.search(question):
            return False
    return False


def _has_own_subject(question: str) -> bool:
    """A pronoun that comes after several words of substance most likely stands for one of them."""
    cue = _POINTS_BACK.search(question)
    return cue is None or len(terms(question[: cue.start()])) >= 4


def _emphasis(word: str) -> float:
    """A code such as E0502 says more than its rarity shows, and a filler less."""
    if word in _fillers():
        return 0.3
    return 1.5 if any(map(str.isdigit, word)) and any(map(str.isalpha, word)) else 1.0


@cache
def _fillers() -> frozenset[str]:
    return frozenset(terms(f"{_FILLERS} {_QUESTION_WORDS}"))


def _clip(text: str, length: int) -> str:
    """Also drops half characters, which JSON and terminals can carry and no library takes."""
    return text[:length].encode(errors="ignore").decode()
