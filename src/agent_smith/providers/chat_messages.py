"""A prompt's messages in the Chat Completions format, less what its server has rejected."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from agent_smith.messages import Image, Message, Text, ToolCall, ToolResult
from agent_smith.providers.base import UNSEEN_IMAGE, Prompt

# What Google documents for a call whose signature is lost.
_NO_SIGNATURE = {"google": {"thought_signature": "skip_thought_signature_validator"}}


def chat_messages(prompt: Prompt, rejects: set[str]) -> list[dict[str, Any]]:
    system = [{"role": "system", "content": prompt.system}] if prompt.system else []
    messages = messages_for(prompt, rejects)
    return [*system, *(wire for message in messages for wire in _wire(message, prompt.replay, rejects))]


def messages_for(prompt: Prompt, rejects: set[str]) -> tuple[Message, ...]:
    """One picture must not make a server without vision refuse the rest of its conversation."""
    messages = prompt.messages
    if "images" not in rejects:
        return messages
    unseen = Text(f"\n\n{UNSEEN_IMAGE}")
    earlier = (
        Message(message.role, tuple(unseen if isinstance(part, Image) else part for part in message.parts))
        for message in messages[:-1]
    )
    return (*earlier, messages[-1])


def _wire(message: Message, replay: Mapping[str, Any], rejects: set[str]) -> Iterator[dict[str, Any]]:
    if message.role == "tool":
        for part in message.parts:
            if isinstance(part, ToolResult):
                yield {"role": "tool", "tool_call_id": part.tool_call_id, "content": part.content}
        return
    wire: dict[str, Any] = {"role": message.role, "content": message.text}
    if images := [part for part in message.parts if isinstance(part, Image)]:
        wire["content"] = [
            {"type": "text", "text": message.text},
            *({"type": "image_url", "image_url": {"url": image.data_url}} for image in images),
        ]
    if calls := [part for part in message.parts if isinstance(part, ToolCall)]:
        wire |= _sent_back(calls, replay, rejects)
    # DeepSeek wants it of earlier turns too.
    if message.role == "assistant" and "absent reasoning" in rejects:
        wire.setdefault("reasoning_content", "")
    yield wire


def _sent_back(calls: Sequence[ToolCall], replay: Mapping[str, Any], rejects: set[str]) -> dict[str, Any]:
    """The fields of the assistant's message that made these calls."""
    kept = [one if isinstance(one := replay.get(call.id), dict) else {} for call in calls]
    extras = [one.get("extra_content") for one in kept]
    if "unsigned calls" in rejects and not any(extras):
        extras[0] = _NO_SIGNATURE
    return {
        **({} if "returned reasoning" in rejects else kept[0].get("message", {})),
        "tool_calls": [
            call.as_openai() | ({"extra_content": extra} if extra else {})
            for call, extra in zip(calls, extras, strict=True)
        ],
    }
