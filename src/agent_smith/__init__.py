"""An offline-first LLM agent. `AgentSmith` is the way in from Python."""

import importlib
import os
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from agent_smith.api import AgentSmith, Answer, GroundedPrompt, Message, SmithError, Source

__version__ = "0.1.0"
__all__ = ["AgentSmith", "Answer", "GroundedPrompt", "Message", "SmithError", "Source"]

# ONNX Runtime makes a device id and reports to Microsoft as it is imported, before any call could stop it.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"


def __getattr__(name: str) -> Any:
    """Imports on first use, so that `--help` and the parsers' child processes start quickly."""
    if name in __all__:
        return getattr(importlib.import_module("agent_smith.api"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
