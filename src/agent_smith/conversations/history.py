"""A saved branch as the request for a turn."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from agent_smith.agent.events import Grounding, TurnRequest
from agent_smith.conversations.receipts import FORGOTTEN
from agent_smith.conversations.records import ConversationSettings, SavedMessage
from agent_smith.messages import Message, Part, ToolCall, ToolResult
from agent_smith.providers.base import Options, Sampling

_NO_RESULT = "The answer ended before this call gave a result. It may have had some or all of its effect."


def turn_request(
    profile: str, settings: ConversationSettings, earlier: Sequence[SavedMessage], question: Message | None
) -> TurnRequest:
    system = [Message.of("system", settings.system_prompt)] if settings.system_prompt.strip() else []
    history = [
        _replayed(saved, following)
        for saved, following in pairwise([*earlier, None])
        if saved and saved.parts
    ]
    return TurnRequest(
        messages=(*system, *history, *([question] if question else [])),
        model=settings.model,
        profile=profile,
        collections=settings.collections,
        web_search=settings.web_search,
        options=Options(Sampling(temperature=settings.temperature), think=settings.thinking),
    )


def _replayed(saved: SavedMessage, following: SavedMessage | None) -> Message:
    if saved.answer:
        sources = tuple(source for source in saved.answer.grounding.sources if source.text != FORGOTTEN)
        return Message(saved.role, tuple(_in_rounds(saved.parts)), sources)
    # Of a question that was imported, or whose answer failed early, nothing is known: it counts as private.
    grounding = following.answer.grounding if following and following.answer else Grounding()
    searched, own_material = grounding.web.sent or "", grounding.own_material is not False
    return Message(saved.role, tuple(_in_rounds(saved.parts)), (), searched, own_material)


def _in_rounds(parts: Sequence[Part]) -> Iterator[Part]:
    """Results are saved as they come. Providers want calls that overlap together, then a result for each."""
    calls: list[ToolCall] = []
    results: dict[str, ToolResult] = {}
    for part in parts:
        if isinstance(part, ToolResult) and any(call.id == part.tool_call_id for call in calls):
            results[part.tool_call_id] = part
        else:
            if isinstance(part, ToolCall):
                calls.append(part)
            else:
                yield from _results_of(calls, results)
                calls, results = [], {}
            yield part
        if len(results) == len(calls):
            yield from _results_of(calls, results)
            calls, results = [], {}
    yield from _results_of(calls, results)


def _results_of(calls: Sequence[ToolCall], results: dict[str, ToolResult]) -> Iterator[ToolResult]:
    for call in calls:
        yield results.get(call.id) or ToolResult(
            call.id, call.name, call.arguments, _NO_RESULT, is_error=True
        )
