"""What a memory is, and what may be saved as one."""

import math
import re
import secrets
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal, get_args

from agent_smith.errors import InvalidRequestError
from agent_smith.memory.injection import refuse_injection
from agent_smith.messages import Confidence, Source
from agent_smith.question.reading import Question

Kind = Literal["project_fact", "preference", "correction", "decision"]
KINDS: tuple[Kind, ...] = get_args(Kind)
MAX_CHARACTERS = 4000
_SUBJECT_CHARACTERS = 300
_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f]")  # printed, they would drive a terminal


def now() -> datetime:
    return datetime.now(UTC)


def with_subject(question: Question) -> str:
    """A follow-up after the question that began its subject; any other question as it is."""
    if not question.points_back:
        return question.text
    subject = question.subject.text if question.subject else next(reversed(question.earlier))
    return f"{_storable(subject[:_SUBJECT_CHARACTERS])} {question.text}"


@dataclass(frozen=True, slots=True)
class Memory:
    """For a correction, `text` is the right answer to `question`."""

    id: str
    profile_id: str
    kind: Kind
    text: str
    question: str | None
    wrong_answer: str | None  # for the user's eyes: a small model that reads it repeats it
    importance: float
    pinned: bool
    created_at: datetime
    updated_at: datetime  # when the words last changed
    replaced_by: str | None  # a replaced memory is kept so that this can be undone, but never recalled

    @property
    def statement(self) -> str:
        """What the model reads."""
        return f"Question: {self.question}\nCorrect answer: {self.text}" if self.question else self.text

    @property
    def topic(self) -> str:
        """What it is compared by: a correction is about its question."""
        return self.question or self.text

    def as_source(self, score: float, age: str = "") -> Source:
        heading = f"{self.kind.replace('_', ' ')}, saved {self.updated_at.astimezone():%Y-%m-%d}"
        heading += f", {age}" if age else ""
        return Source("memory", self.id, self.kind, heading, self.statement, score, "memory")


@dataclass(frozen=True, slots=True)
class Recall:
    """What a turn gets. Both lists start with what is needed most, so a budget cuts from the end."""

    corrections: list[Source] = field(default_factory=list)  # of this very question
    memories: list[Source] = field(default_factory=list)
    confidence: Confidence = "low"  # that memory answers the question
    relevant: bool = False  # one bears on this question, rather than going with every question
    # Their ids, in the order to show them in: of two facts, a small model believes the first.
    newest_first: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class NewMemory:
    """A memory that is not saved yet."""

    text: str
    kind: Kind = "project_fact"
    question: str | None = None
    wrong_answer: str | None = None
    importance: float = 0.5
    pinned: bool = False
    created_at: datetime | None = None
    id: str = field(default_factory=lambda: secrets.token_hex(6))

    def checked(self, profile: str) -> Memory:
        """Every write comes through here."""
        if self.kind not in KINDS:
            raise InvalidRequestError(f"`kind` must be one of {', '.join(KINDS)}.", param="kind")
        if not (math.isfinite(self.importance) and self.importance >= 0):
            raise InvalidRequestError("`importance` must be a number, 0 or more.", param="importance")
        saved = self.created_at or now()
        return Memory(
            id=self.id,
            profile_id=profile,
            kind=self.kind,
            text=_checked(self.text, "text" if self.question is None else "correct_answer"),
            question=None if self.question is None else _checked(self.question, "question"),
            # The user did not write it and no model reads it, so it is never a reason to refuse.
            wrong_answer=_storable(self.wrong_answer or "")[:MAX_CHARACTERS] or None,
            importance=self.importance,
            pinned=self.pinned,
            created_at=saved,
            updated_at=saved,
            replaced_by=None,
        )


def _storable(text: str) -> str:
    return _CONTROLS.sub("", text).encode(errors="ignore").decode().strip()


def _checked(text: str, param: str) -> str:
    text = _CONTROLS.sub("", text).strip()
    if not text:
        raise InvalidRequestError(f"There is nothing to remember: `{param}` is empty.", param=param)
    if len(text) > MAX_CHARACTERS:
        raise InvalidRequestError(
            f"`{param}` has {len(text):,} characters, and a memory holds at most {MAX_CHARACTERS:,}. "
            "Add longer texts as documents.",
            param=param,
        )
    if re.search(r"[\ud800-\udfff]", text):
        raise InvalidRequestError(f"`{param}` is not valid Unicode text.", param=param)
    refuse_injection(text, param)
    return text
