"""How fast a model reads, so that a long text can be planned for."""

from dataclasses import dataclass
from secrets import token_hex
from time import perf_counter

from cachetools import TTLCache

from agent_smith.agent.evidence.base import Step
from agent_smith.text.tokens import tokens_in

_HOSTED = 3000.0  # tokens a second; a short trial would measure only the network
_TRIAL = "A model reads this plain sentence once, and the time that it takes is noted. " * 16
_REMEMBERED = 600  # seconds


@dataclass(frozen=True, slots=True)
class Speed:
    reading: float  # tokens a second

    def seconds(self, read: float, written: float = 0) -> float:
        """On a processor, writing a token takes about as long as reading eight."""
        return (read + 8 * written) / self.reading


class ModelSpeeds:
    def __init__(self) -> None:
        self._known: TTLCache[str, Speed] = TTLCache(64, _REMEMBERED)

    async def of(self, step: Step) -> Speed | None:
        """None if a draft would have to ask the model."""
        model, config = step.inquiry.model, step.inquiry.provider.config
        if model.remote and config and config.base_url.startswith("https:"):
            return Speed(_HOSTED)
        if model.id not in self._known and not step.inquiry.draft:
            step.report("Measuring how fast the model reads")
            await step.ask_model("Hello", max_tokens=1)  # it may have to be loaded
            start = perf_counter()
            await step.ask_model(f"{token_hex(4)} {_TRIAL}", max_tokens=1)  # no cache holds this
            self._known[model.id] = Speed(tokens_in(_TRIAL) / (perf_counter() - start))
        return self._known.get(model.id)


def in_words(seconds: float) -> str:
    if seconds < 55:
        return f"about {max(5, round(seconds / 5) * 5)} seconds"
    if seconds < 5400:
        return "about a minute" if seconds < 90 else f"about {round(seconds / 60)} minutes"
    return f"about {round(seconds / 3600)} hours"
