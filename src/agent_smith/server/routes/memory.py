"""Memories: the public routes under /v1/rag, and the page's own under /api."""

from dataclasses import dataclass
from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from agent_smith.memory.commands import is_command
from agent_smith.memory.records import Kind, Memory, NewMemory
from agent_smith.messages import DEFAULT_PROFILE, Message
from agent_smith.server.context import CurrentApp, CurrentCaller, Profile

router = APIRouter(tags=["memory"])


class _Profiled(BaseModel):
    profile_id: str | None = Field(None, max_length=200)


class RememberBody(_Profiled):
    text: str
    kind: Kind | Literal[""] | None = Field(None, description="By default it is told from the wording.")
    importance: float = 0.5
    pinned: bool = False


class CorrectionBody(_Profiled):
    question: str
    wrong_answer: str | None = None
    correct_answer: str
    earlier_questions: list[str] | None = Field(
        None, description="Oldest first. They give a follow-up its subject."
    )


class ForgetBody(_Profiled):
    id: str


class MemoryChanges(BaseModel):
    text: str | None = None
    question: str | None = None
    kind: Kind | None = None
    importance: float | None = None
    pinned: bool | None = None


class ReplaceBody(BaseModel):
    by: str = Field(description="The id of the memory that takes its place.")


@dataclass(frozen=True, slots=True)
class SavedMemory:
    chunk: Memory
    similar: list[Memory]  # older ones that it may be meant to replace; none has been


@dataclass(frozen=True, slots=True)
class ForgottenMemory:
    deleted: str


@dataclass(frozen=True, slots=True)
class MemoryList:
    data: list[Memory]
    object: Literal["list"] = "list"


@dataclass(frozen=True, slots=True)
class ProfileSummary:
    id: str
    memories: int


@router.post("/v1/rag/remember")
def remember(app: CurrentApp, caller: CurrentCaller, profile: Profile, body: RememberBody) -> SavedMemory:
    kind = body.kind or app.memories.kind_of(body.text)
    draft = NewMemory(body.text, kind, importance=body.importance, pinned=body.pinned)
    memory = app.memories.add(caller.profile_for(body.profile_id or profile), draft)
    return SavedMemory(memory, app.memories.resembling(memory))


@router.post("/v1/rag/correction")
def correct(app: CurrentApp, caller: CurrentCaller, profile: Profile, body: CorrectionBody) -> SavedMemory:
    earlier = [Message.of("user", text) for text in body.earlier_questions or () if not is_command(text)]
    question = app.memories.whole_question(body.question, earlier)
    draft = NewMemory(body.correct_answer, "correction", question, body.wrong_answer)
    memory = app.memories.add(caller.profile_for(body.profile_id or profile), draft)
    return SavedMemory(memory, app.memories.resembling(memory))


@router.post("/v1/rag/forget")
def forget(app: CurrentApp, caller: CurrentCaller, profile: Profile, body: ForgetBody) -> ForgottenMemory:
    app.memories.forget(caller.profile_for(body.profile_id or profile), body.id)
    return ForgottenMemory(body.id)


@router.get("/v1/rag/memory")
def list_memories(app: CurrentApp, profile: Profile, replaced: bool = False) -> MemoryList:
    """Oldest first. With `replaced`, also those that a newer one has replaced."""
    return MemoryList(app.memories.every(profile, replaced=replaced))


@router.patch("/api/memories/{memory_id}")
def edit_memory(app: CurrentApp, profile: Profile, memory_id: str, body: MemoryChanges) -> Memory:
    return app.memories.edit(profile, memory_id, **body.model_dump())


@router.post("/api/memories/{memory_id}/replace")
def replace_memory(app: CurrentApp, profile: Profile, memory_id: str, body: ReplaceBody) -> Memory:
    return app.memories.supersede(profile, memory_id, body.by)


@router.post("/api/memories/{memory_id}/restore")
def restore_memory(app: CurrentApp, profile: Profile, memory_id: str) -> Memory:
    return app.memories.restore(profile, memory_id)


@router.get("/api/profiles")
def list_profiles(app: CurrentApp, caller: CurrentCaller) -> list[ProfileSummary]:
    """The default profile, then each that has saved something. A key sees only its own."""
    counts = app.memories.counts()
    if caller.profile:
        return [ProfileSummary(caller.profile, counts.get(caller.profile, 0))]
    others = {*counts, *app.conversations.profiles(), *app.library.profiles()} - {DEFAULT_PROFILE}
    return [ProfileSummary(name, counts.get(name, 0)) for name in [DEFAULT_PROFILE, *sorted(others)]]
