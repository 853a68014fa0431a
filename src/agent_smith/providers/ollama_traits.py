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
    has_thinking_switch: bool = False  # in its template; a model may obey without one
    cache_rewinds: bool = True

    @classmethod
    def of(cls, name: str, shown: dict[str, Any]) -> "OllamaTraits":
        info = shown.get("model_info") or {}
        architecture = info.get("general.architecture")
        limit = re.search(r"^num_predict\s+(\d+)$", shown.get("parameters") or "", re.MULTILINE)
        return cls(
            capabilities=tuple(shown.get("capabilities") or ["completion"]),
            trained_window=info.get(f"{architecture}.context_length") or DEFAULT_WINDOW,
            parameters=info.get("general.parameter_count") or 0,
            max_output=int(limit[1]) if limit else None,
            # gpt-oss takes only levels.
            least_thinking="low" if architecture in ("gptoss", "gpt-oss") else _always_thinks(name, shown),
            has_thinking_switch=bool(_THINKING_SWITCH.search(shown.get("template") or "")),
            cache_rewinds=not any(value and _FORGETFUL_LAYERS.search(key) for key, value in info.items()),
        )


def _always_thinks(name: str, shown: dict[str, Any]) -> bool:
    """Told not to think, such a model does all the same, and Ollama passes its thoughts off as the answer."""
    template = shown.get("template") or ""
    parser = re.search(r"^PARSER\s+(\S+)", shown.get("modelfile") or "", re.MULTILINE)
    labels = f"{name} {(shown.get('model_info') or {}).get('general.finetune')}"
    return bool(
        re.search(r"(?<!no-)(?<!non-)\bthinking\b", labels, re.IGNORECASE)
        or (parser and parser[1] in ("qwen3-vl-thinking", "olmo3-think"))
        or ("<think>" in template and not _THINKING_SWITCH.search(template))
    )
