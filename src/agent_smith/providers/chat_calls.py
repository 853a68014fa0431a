"""A reply's tool calls in the Chat Completions format, as they stream, with what its server wants back."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from agent_smith.messages import ToolCall, new_call_id
from agent_smith.providers.base import Prompt


@dataclass(slots=True)
class _PartialCall:
    id: str = ""
    name: str = ""
    arguments: str = ""
    extra_content: Any = None  # Gemini's thought signature


@dataclass(slots=True)
class StreamedCalls:
    _calls: list[_PartialCall] = field(default_factory=list)
    _by_index: dict[int, _PartialCall] = field(default_factory=dict)
    _details: list[dict[str, Any]] = field(default_factory=list)  # OpenRouter's signed reasoning
    _thoughts: list[str] = field(default_factory=list)
    _thought_field: str = ""

    def add(self, delta: dict[str, Any]) -> str:
        """Returns the reasoning in the delta."""
        for fragment in delta.get("tool_calls") or ():
            self._add_fragment(fragment)
        for detail in delta.get("reasoning_details") or ():
            self._add_detail(detail)
        name = "reasoning_content" if delta.get("reasoning_content") else "reasoning"
        if thought := delta.get(name) or "":
            self._thought_field = name
            self._thoughts.append(thought)
        return thought

    def finish(self, prompt: Prompt) -> Iterator[ToolCall]:
        if not self._calls:
            return
        reasoning = {self._thought_field: "".join(self._thoughts)} if self._thoughts else {}
        beside = {"reasoning_details": self._details} if self._details else reasoning
        # Some servers give every call one id.
        used = {"", *(p.id for message in prompt.messages for p in message.parts if isinstance(p, ToolCall))}
        for call in self._calls:
            call_id = new_call_id() if call.id in used else call.id
            used.add(call_id)
            prompt.replay[call_id] = {"message": beside, "extra_content": call.extra_content}
            yield ToolCall(call_id, call.name, call.arguments or "{}")

    def _add_fragment(self, fragment: dict[str, Any]) -> None:
        function, index = fragment.get("function") or {}, fragment.get("index")
        if index is None:  # then a name starts a call, and a bare fragment continues the last
            call = None if function.get("name") or not self._calls else self._calls[-1]
        else:
            call = self._by_index.get(index)
            if call and call.id and function.get("name") and (fragment.get("id") or call.id) != call.id:
                call = None  # a server that gives every call index 0
        if call is None:
            self._calls.append(call := _PartialCall())
        self._by_index[index or 0] = call
        call.id = call.id or fragment.get("id") or ""
        call.name = call.name or function.get("name") or ""
        call.arguments += function.get("arguments") or ""
        call.extra_content = fragment.get("extra_content") or call.extra_content

    def _add_detail(self, piece: dict[str, Any]) -> None:
        """A signature is for a whole block, and a block's text comes in pieces."""
        last = self._details[-1] if self._details else {}
        key = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(piece.get("type") or "")
        if key and (last.get("type"), last.get("index")) == (piece["type"], piece.get("index")):
            text = (last.get(key) or "") + (piece.get(key) or "")
            last.update({name: value for name, value in piece.items() if value}, **{key: text})
        else:
            self._details.append(dict(piece))
