"""Reads a message and its history once, into the value that every later step uses."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, cast

from agent_smith.messages import Message
from agent_smith.providers.embedders.base import Embedder
from agent_smith.question.file_names import has_name, name_terms, possible_names
from agent_smith.question.frames import FRAMED, frame_of
from agent_smith.question.places import pointers
from agent_smith.question.typed import typed_request
from agent_smith.text.sentences import QUESTION_MARKS
from agent_smith.text.terms import analyse, terms

Wants = Literal[
    "fact",
    "personal",  # a fact that only the user could have given
    "profile",  # all that is known of the user
    "summary",
    "comparison",  # or anything else that takes many facts
    "list",  # of all things of a kind, with something about each
    "computation",  # a count, sum, average, ranking or grouping over a table
    "catalogue",  # which files there are, or how many
    "mentions",  # which files mention something
    "changes",  # which files have changed
    "overview",  # of a folder, a repository or all files
    "past",  # what was said in earlier conversations
    "more",  # of the last answer
    "remember",
    "task",  # writing, or work on a text
    "nothing",  # small talk, feedback and sums
]

_LONGEST, _LONGEST_EARLIER, _LONGEST_ANSWER = 2000, 300, 600  # characters
_QUESTIONS_BACK = 20
_EARLIER_SUBJECTS = 3
_ANNOUNCEMENT = re.compile(r"[^,:;.!，：—–]{0,40}(?:[,:;.!，：—–]|\s-)+\s*(?=\S)")  # "Off topic: …"
_CITATION = re.compile(r"(?<![\w\])])\[(\d{1,2})\]")


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    typed: str  # the line of it that asks
    has_paste: bool
    wants: Wants
    about: str  # what files are to mention, or what is to be remembered
    words: dict[str, float]  # each with its emphasis
    pairs: list[str]
    files: tuple[str, ...]  # what may be names of files
    cited: frozenset[int]  # the numbers of the last answer's sources that it asks about
    points_back: bool  # it cannot be understood without the history
    subject: Message | None  # the question that began the subject, if it points back
    earlier: dict[str, float]  # the questions before it that still bear on it, latest first, with weights
    topic: dict[str, float]  # their words, and the last answer's
    in_context: str  # the text after those questions, so that an embedder can tell what "it" stands for

    @property
    def personal(self) -> bool:
        return self.wants in ("personal", "profile", "past")

    @property
    def factual(self) -> bool:
        """A passage may answer it. An ordinary question can read like a count, or like one about files."""
        return self.wants in ("fact", "computation", "catalogue", "mentions", "changes")

    @property
    def broad(self) -> bool:
        """It takes many passages."""
        return self.wants in ("summary", "comparison", "list", "overview", "more")

    @property
    def asks_for_facts(self) -> bool:
        return self.wants not in ("remember", "task", "nothing")

    @property
    def leans_on(self) -> list[str]:
        """The earlier questions that it needs: the first on its subject, and the last."""
        latest = list(self.earlier)[:1] if self.points_back else []
        began = [self.subject.text[:_LONGEST_EARLIER].strip()] if self.subject else []
        return list(dict.fromkeys(began + latest))

    def names(self, path: str) -> bool:
        """It gives the file's name, or asks for all of a document and gives the words of its name."""
        return has_name(self.text, path) or (
            self.wants in ("summary", "overview") and self.has_words_of(path)
        )

    def has_words_of(self, path: str) -> bool:
        """All those of the file's name."""
        return bool(words := name_terms(path.lower())) and words <= self.words.keys()


@dataclass(frozen=True, slots=True)
class _Alone:
    """A message read without its history."""

    text: str
    typed: str
    has_paste: bool
    wants: Wants
    link: str  # `alone`, `follows` or `new`, which says that it changes the subject
    about: str = ""


def read_question(text: str, history: Sequence[Message] = (), embedder: Embedder | None = None) -> Question:
    this = _read_alone(text, _LONGEST, embedder)
    # "Thanks" and "make it shorter" are not searched for as if they asked about the subject again.
    on_its_own = this.link == "new" or this.wants in ("nothing", "remember", "profile")
    on_its_own |= this.wants == "task" and this.link == "follows"
    earlier, subject = ({}, None) if on_its_own else _earlier_questions(history, embedder)
    said = dict(earlier)
    if earlier and history[-1].role == "assistant":  # it names the subject well, but may be wrong
        said[_clip(history[-1].text, _LONGEST_ANSWER)] = 1 / 2
    topic: dict[str, float] = defaultdict(float)
    for sentence, weight in said.items():
        for word in dict.fromkeys(terms(sentence)):
            topic[word] += weight * emphasis(word)
    words, pairs = analyse(this.text)
    points_back = bool(earlier) and (this.link == "follows" or not words)
    weightiest = sorted(earlier, key=lambda asked: -earlier[asked])[:2]
    return Question(
        text=this.text,
        typed=this.typed,
        has_paste=this.has_paste,
        wants=this.wants,
        about=this.about,
        words={word: emphasis(word) for word in words},
        pairs=list(dict.fromkeys(pairs)),
        files=possible_names(this.typed),
        cited=frozenset(map(int, _CITATION.findall(this.typed or this.text[:4]))),
        points_back=points_back,
        subject=subject if points_back else None,
        earlier=earlier,
        topic=topic,
        in_context=" ".join([*(asked for asked in reversed(earlier) if asked in weightiest), this.text]),
    )


def emphasis(term: str) -> float:
    """Less for "tell" or "wie": they are rare in documents, but any kind of question uses them."""
    from agent_smith.question.classifier import classifier

    return classifier().emphasis.get(term, 1.0)


def _read_alone(text: str, length: int, embedder: Embedder | None) -> _Alone:
    from agent_smith.question.classifier import classifier  # NumPy is slow to import

    typed, has_paste = typed_request(text)
    text, typed = _clip(text, length), _clip(typed, length)
    if not text:
        return _Alone("", "", has_paste, "nothing", "alone")
    labels = classifier().labels(typed or text[:_LONGEST_EARLIER], embedder)
    # A request for the profile sends every memory, so "tell me about US history" must not pass for one.
    if labels["wants"] == "profile" and not classifier().all_words_favour(typed, "wants", "profile"):
        labels["wants"] = "fact"
    if labels["wants"] == "nothing" and pointers(typed):  # "What is on page 30?" has the shape of a sum
        labels["wants"] = "fact"
    link = "alone" if has_paste else labels["link"]  # beside a paste, "this" means the paste
    if link == "new" and (announced := _ANNOUNCEMENT.match(typed)):
        text = typed = typed[announced.end() :]
    wants, about = _confirmed(labels["wants"], typed, has_paste)
    if wants != labels["wants"] and wants in FRAMED:
        link = "alone"
    return _Alone(text, typed, has_paste, cast(Wants, wants), link, about)


def _confirmed(label: str, typed: str, has_paste: bool) -> tuple[str, str]:
    """What it wants, and what that is about.

    A kind that has a route of its own must be recognised again with the subject left out. The subject can
    hide the kind, as in "Which docs mention rent?", or suggest it, as in "What is a repository?".
    """
    from agent_smith.question.classifier import classifier

    by_words = classifier().labels(typed, None)["wants"]
    for kind in dict.fromkeys(("mentions" if by_words == "mentions" else label, label, by_words)):
        framed = kind in FRAMED and (not has_paste or kind == "remember") and frame_of(typed, kind)
        if framed and classifier().labels(framed.around, None)["wants"] == kind:
            return kind, framed.subject
    if label not in FRAMED or (label == by_words == "remember" and not typed.endswith(QUESTION_MARKS)):
        return label, ""
    return {"list": "comparison", "overview": "summary", "past": "personal"}.get(label, "fact"), ""


def _earlier_questions(
    history: Sequence[Message], embedder: Embedder | None
) -> tuple[dict[str, float], Message | None]:
    """A run of follow-ups is about the question that began it, however long ago.

    That one counts in full. Any other counts half as much as the one after it.
    """
    found: dict[str, float] = {}
    subject, weight, subjects = None, 1.0, 0
    for message in [message for message in history if message.role == "user"][: -_QUESTIONS_BACK - 1 : -1]:
        said = _read_alone(message.text, _LONGEST_EARLIER, embedder)
        if said.wants in ("nothing", "more") and not terms(said.text)[1:]:
            continue
        if said.wants == "task" and said.link == "follows":
            continue
        if said.link != "follows" and subject is None:
            subject, weight = message, 1.0
        found.setdefault(said.text, weight)
        weight, subjects = weight / 2, subjects + (subject is not None)
        if said.link == "new" or subjects == _EARLIER_SUBJECTS:
            break
    return found, subject


def _clip(text: str, length: int) -> str:
    """Keeps both ends. Drops half characters, which JSON and terminals can carry and no library takes."""
    if len(text) > length:
        text = f"{text[: length // 2]}\n{text[-length // 2 :]}"
    return text.encode(errors="ignore").decode().strip()
