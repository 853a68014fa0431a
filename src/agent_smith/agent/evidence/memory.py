"""Evidence from what the profile has asked to be remembered."""

import asyncio
from collections.abc import Sequence

from agent_smith.agent.events import LeftOut
from agent_smith.agent.evidence.base import Evidence, EvidenceSource, Inquiry, Step
from agent_smith.memory.memories import Memories
from agent_smith.messages import Source
from agent_smith.providers.base import Notice
from agent_smith.text.tokens import tokens_in

_LOCAL_TOKENS, _REMOTE_TOKENS = 500, 2000
_NOT_SAVED = Notice("not_remembered", "Nothing was saved. To save it, send `/remember` and then the fact.")


class MemoryEvidence(EvidenceSource):
    name = "memory"
    doing = "Searching your memories"
    always = True

    def __init__(self, memories: Memories) -> None:
        self._memories = memories

    def applies(self, inquiry: Inquiry) -> bool:
        return not inquiry.request.from_program

    async def gather(self, inquiry: Inquiry, step: Step, found: Sequence[Evidence]) -> Evidence:
        question, remote = inquiry.question, inquiry.model.remote
        recall = await asyncio.to_thread(
            self._memories.recall, inquiry.request.profile, question, local=not remote
        )
        evidence = Evidence(confidence=recall.confidence, own_material=recall.relevant)
        room, kept = _REMOTE_TOKENS if remote else _LOCAL_TOKENS, list[Source]()
        for memory in recall.memories:
            room -= tokens_in(memory.heading + memory.text)
            if room >= 0 or not kept:
                kept.append(memory)
            else:
                evidence.left_out.append(LeftOut(memory.source, "over the budget for memories", memory))
        kept.sort(key=lambda memory: recall.newest_first.index(memory.id))
        evidence.needed = [*recall.corrections, *kept]
        evidence.notices = [_NOT_SAVED] if question.wants == "remember" else []
        return evidence
