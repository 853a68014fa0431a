"""Which part of a request an OpenAI-compatible server has refused, by the words of its error."""

import re
from typing import Any

from agent_smith.errors import ContextOverflowError, InvalidRequestError, SmithError
from agent_smith.messages import Image
from agent_smith.providers.base import Prompt

# As Ollama's /v1 (400), OpenRouter (404), vLLM (400) and llama.cpp (500) say it.
_NO_TOOLS = re.compile(
    r"support tool(s\b| use| call)|--enable-auto-tool-choice|--jinja"
    r"|tool(s| use| calling)\W{1,2}(is|are) not supported",
    re.IGNORECASE,
)
_NO_IMAGES = re.compile(
    r"support (image|multimodal)|image input is not supported|not a multimodal|image_url is only supported",
    re.IGNORECASE,
)
_HINTS = ("temperature", "top_p", "seed", "presence_penalty", "frequency_penalty")
_REASONING_FIELDS = ("reasoning_content", "reasoning", "reasoning_details")


def rejected_part(error: SmithError, body: dict[str, Any]) -> str | None:
    """The part of a refused request that can go, or be sent another way, with its meaning kept."""
    said, effort = f"{error.param} {error}", body.get("reasoning_effort")
    if "tools with reasoning_effort" in said:
        return "reasoning with tools"
    if "tools" in body and _NO_TOOLS.search(said):
        return "tools"
    if _NO_IMAGES.search(said):
        return "images"
    if not isinstance(error, InvalidRequestError) or isinstance(error, ContextOverflowError):
        return None
    if "max_completion_tokens" in said and "max_tokens" in body:
        return "max_tokens"
    if "thought_signature" in said:
        return "unsigned calls"
    if "reasoning_content" in said and re.search(r"passed back|missing", said, re.IGNORECASE):
        return "absent reasoning"
    if effort and re.search(r"reasoning.effort|does not support thinking|think value", said, re.IGNORECASE):
        return f"effort {effort}" if re.search(rf"\b{effort}\b", said) else "reasoning_effort"
    if any(key in said and key in one for one in body.get("messages", ()) for key in _REASONING_FIELDS):
        return "returned reasoning"
    return next((name for name in (*_HINTS, "stream_options") if name in body and name in said), None)


def refuse_if_needed(rejected: str | None, prompt: Prompt, error: SmithError) -> None:
    """A client's own tools, and an image in the question, cannot be left out."""
    if rejected == "tools" and not prompt.tools_optional:
        cannot, param = "call tools", "tools"
    elif rejected == "images" and any(isinstance(part, Image) for part in prompt.messages[-1].parts):
        cannot, param = "see images", "messages"
    else:
        return
    raise InvalidRequestError(
        f"{prompt.model.id} cannot {cannot}. {error}", code="unsupported_parameter", param=param
    ) from None
