"""What Ollama's description of a model says about how to run it."""

import re
from dataclasses import dataclass
from typing import Any

from agent_smith.config.schema import Thinking
from agent_smith.providers.base import DEFAULT_WINDOW

_THINKING_SWITCH = re.compile(r"\.Think\b|(?<![.a-z])thinking\b")  # in a Go template, or a Jinja one
# Keys of layers whose cache holds only the latest tokens, or one state for them all.
_FORGETFUL_LAYERS = re.compile(r"\.(attention\.sliding_window|ssm\.|shortconv\.|wkv\.)")


@dataclass(frozen=True, slots=True)
class OllamaTraits:
    capabilities: tuple[str, ...] = ("completion",)
    trained_window: int = DEFAULT_WINDOW
    parameters: int = 0
    max_output: int | None = None  # its Modelfile's
    least_thinking: Thinking = False
    cache_rewinds: bool = True

    @classmethod
    def of(cls, shown: dict[str, Any]) -> "OllamaTraits":
        info = shown.get("model_info") or {}
        architecture = info.get("general.architecture")
        limit = re.search(r"^num_predict\s+(\d+)$", shown.get("parameters") or "", re.MULTILINE)
        return cls(
            capabilities=tuple(shown.get("capabilities") or ["completion"]),
            trained_window=info.get(f"{architecture}.context_length") or DEFAULT_WINDOW,
            parameters=info.get("general.parameter_count") or 0,
            max_output=int(limit[1]) if limit else None,
            # gpt-oss takes only levels.
            least_thinking="low" if architecture in ("gptoss", "gpt-oss") else _always_thinks(shown, info),
            cache_rewinds=not any(value and _FORGETFUL_LAYERS.search(key) for key, value in info.items()),
        )


def _always_thinks(shown: dict[str, Any], info: dict[str, Any]) -> bool:
    """Told not to think, such a model does all the same, and Ollama passes its thoughts off as the answer."""
    template = shown.get("template") or ""
    if "<think>" in template:
        return not _THINKING_SWITCH.search(template)
    parser = re.search(r"^PARSER\s+(\S+)", shown.get("modelfile") or "", re.MULTILINE)
    tuned_to = str(info.get("general.finetune") or "").lower()
    return "thinking" in tuned_to or bool(parser and parser[1] in ("qwen3-vl-thinking", "olmo3-think"))
