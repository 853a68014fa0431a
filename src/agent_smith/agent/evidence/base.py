"""The seam between a turn and one kind of evidence."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field
from enum import IntEnum, auto
from typing import Any, TypedDict

from agent_smith.agent.events import LeftOut, StepProgress, TurnRequest, WebUse
from agent_smith.agent.record import TurnRecord
from agent_smith.messages import Attachment, Confidence, Message, Source, Text, split_thinking
from agent_smith.providers.base import Model, Notice, Options, Prompt, Provider, Sampling
from agent_smith.question.reading import Question


class LibraryScope(TypedDict):
    """The arguments with which `Library` is told what a turn may draw on."""

    collections: tuple[str, ...] | None
    own: bool
    profile: str


@dataclass(frozen=True, slots=True)
class Inquiry:
    """The question, and where its evidence may come from."""

    question: Question
    request: TurnRequest
    message: Message
    history: Sequence[Message]
    provider: Provider
    model: Model
    collections: tuple[str, ...] | None  # None: all
    own_documents: bool
    earlier: Sequence[Source]  # of the last answer, as they were then
    set_aside: Sequence[Attachment]  # attachments that the prompt does not hold
    in_view: Sequence[Attachment]  # those that it holds whole
    room: int  # tokens
    draft: bool  # it is still being typed

    @property
    def file_in_view(self) -> bool:
        return bool(self.in_view)

    @property
    def scope(self) -> LibraryScope:
        return {"collections": self.collections, "own": self.own_documents, "profile": self.request.profile}

    @property
    def attachments(self) -> list[Attachment]:
        """As they were attached. A file replaces that of its name in an earlier message."""
        parts = [part for message in self.request.messages for part in message.parts]
        order = {part.text: at for at, part in enumerate(parts) if isinstance(part, Attachment)}
        files = sorted([*self.in_view, *self.set_aside], key=lambda file: order.get(file.text, 0))
        return list({file.name: file for file in files}.values())

    def touches_own_material(self, found: Sequence["Evidence"]) -> bool:
        given = self.question.has_paste or self.request.collections
        return bool(given) or any(evidence.own_material for evidence in found)

    def asked_again(self, earlier: Sequence[Source]) -> list[Source]:
        """Those of the last answer's sources that the question asks about."""
        if cited := [source for source in earlier if source.number in self.question.cited]:
            return cited
        return list(earlier) if self.question.wants == "more" else []


@dataclass(slots=True)
class Evidence:
    """What one source has found, best first."""

    needed: list[Source] = field(default_factory=list)  # sent if the window can take it at all
    useful: list[Source] = field(default_factory=list)  # sent to a model that has time for it
    confidence: Confidence = "low"  # in what is needed
    own_material: bool = False  # something of the user's own bears on the question
    reply: str = ""  # the whole answer, which no model then writes; the other sources are left out
    replaces: frozenset[str] = frozenset()  # files whose passages, from other sources, would mislead
    suffices: bool = False  # passages from a search would only mislead, so later sources are not asked
    # From the model's answer and the sources that it had, what must follow it. It reaches the user as it is.
    addendum: Callable[[str, Sequence[Source]], str] | None = None
    memory_offer: str | None = None
    web: WebUse | None = None
    notices: list[Notice] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    guidance: list[str] = field(default_factory=list)  # for the model, such as that it sees only a part

    def warn(self, code: str, message: str) -> None:
        """Tells the user and the model alike of something that is lacking."""
        self.notices.append(Notice(code, message))
        self.guidance.append(f"{message} Say so.")
        if self.confidence == "high":
            self.confidence = "medium"


@dataclass(frozen=True, slots=True)
class Step:
    """What a source can do while it gathers, beside looking things up."""

    name: str
    inquiry: Inquiry
    record: TurnRecord
    emit: Callable[[StepProgress], None]
    lift_deadline: Callable[[], None]  # for work that the user can follow and stop

    def report(self, doing: str, *, lasts: bool = False) -> None:
        self.emit(StepProgress(self.name, doing, lasts))

    async def ask_model(
        self, text: str, *, schema: dict[str, Any] | None = None, max_tokens: int | None = None
    ) -> str:
        """The model's likeliest reply, without thinking. With `schema` it is JSON, unless it was cut off."""
        provider, model = self.inquiry.provider, self.inquiry.model
        shape = schema and {"type": "json_schema", "json_schema": {"name": self.name, "schema": schema}}
        key = self.inquiry.request.options.conversation_key
        options = Options(
            Sampling(temperature=0), max_tokens, think=False, response_format=shape, conversation_key=key
        )
        prompt = Prompt(model, "", (Message.of("user", text),), options=options)
        self.lift_deadline()
        self.record.note_sending(provider, model, f"a prompt for the step “{self.name}”")
        async with aclosing(provider.chat(prompt)) as events:
            reply = "".join([event.text async for event in events if isinstance(event, Text)])
        return split_thinking(reply)[1]


class Stage(IntEnum):
    """The sources of one stage run side by side, and see what the earlier stages have found."""

    INVENTORY = auto()  # it may read changed files anew, so nothing else may look at them yet
    EXACT = auto()  # a whole reply from here saves the search
    SEARCH = auto()
    AFTER_SEARCH = auto()


class EvidenceSource(ABC):
    name: str  # in the receipt
    doing: str  # shown if it takes a while
    stage = Stage.SEARCH
    always = False  # it is asked even when another's evidence suffices

    @abstractmethod
    def applies(self, inquiry: Inquiry) -> bool: ...

    @abstractmethod
    async def gather(self, inquiry: Inquiry, step: Step, found: Sequence[Evidence]) -> Evidence:
        """It is cancelled when the user stops the turn."""
