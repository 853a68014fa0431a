"""The models that agent-smith offers by name, and which of them suits this machine."""

import subprocess
from dataclasses import dataclass
from functools import cache

import psutil

from agent_smith.providers.builtin.worker import COMMAND, usable_cores


@dataclass(frozen=True, slots=True)
class RecommendedModel:
    name: str
    source: str
    gguf: str  # the publisher's own conversion
    size: int  # bytes, once installed
    licence: str
    good_for: str


SMALL = RecommendedModel(
    "granite-4.0-350m",
    "ibm-granite/granite-4.0-350m",
    "ibm-granite/granite-4.0-350m-GGUF",
    380_000_000,
    "apache-2.0",
    "Quick on any machine. Good for looking up a fact in your files; "
    "unreliable for reasoning, long writing and general knowledge.",
)
LARGER = RecommendedModel(
    "smollm3-3b",
    "HuggingFaceTB/SmolLM3-3B",
    "ggml-org/SmolLM3-3B-GGUF",
    1_900_000_000,
    "apache-2.0",
    "Right much more often than the small model, and about eight times slower. "
    "It can think before it answers, and needs 4 GB of free memory.",
)
RECOMMENDED = (SMALL, LARGER)

# The larger model reads about 19 tokens a second on each core: a usual prompt in 3 s on this many.
_CORES = 8
_MEMORY, _GPU_MEMORY = 7_000_000_000, 3_500_000_000


@cache
def recommended_here() -> RecommendedModel:
    if psutil.virtual_memory().total < _MEMORY:
        return SMALL
    return LARGER if usable_cores() >= _CORES or _gpu_memory() >= _GPU_MEMORY else SMALL


def _gpu_memory() -> int:
    """Asked of a child, so that this process never loads the engine or a driver."""
    asked = subprocess.run([*COMMAND, "gpu"], capture_output=True, check=False)
    return int(asked.stdout) if asked.returncode == 0 else 0
