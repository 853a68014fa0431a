"""Counts turns, and logs a line for each. Neither holds anything that a user or a model wrote."""

import logging
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from time import perf_counter
from typing import Protocol

from agent_smith.access import Caller
from agent_smith.errors import SmithError
from agent_smith.messages import ToolResult
from agent_smith.providers.base import Prompt, Usage

log = logging.getLogger(__name__)

BOUNDS = (0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0, 300.0, float("inf"))  # seconds


@dataclass(slots=True)
class Durations:
    counts: list[int] = field(default_factory=lambda: [0] * len(BOUNDS))
    total: float = 0.0

    def add(self, seconds: float) -> None:
        self.counts[bisect_left(BOUNDS, seconds)] += 1
        self.total += seconds


class Measurable(Protocol):
    prompt: Prompt
    usage: Usage
    reading_seconds: float | None
    results: list[ToolResult]


@dataclass(slots=True)
class Watched:
    """The turn fills this in when it has got as far as a model."""

    loop: Measurable | None = None
    preparing: float = 0.0


class TurnMetrics:
    """By provider, not by model: some servers take any model's name, so a caller could make up no end."""

    def __init__(self) -> None:
        self.under_way = 0
        self.turns: Counter[tuple[str, str]] = Counter()  # by provider and outcome
        self.tokens: Counter[tuple[str, str]] = Counter()  # by provider and kind
        self.first_token: defaultdict[str, Durations] = defaultdict(Durations)
        self.whole_turn: defaultdict[str, Durations] = defaultdict(Durations)

    @contextmanager
    def watching(self, caller: Caller) -> Iterator[Watched]:
        turn, start, outcome = Watched(), perf_counter(), "cancelled"
        self.under_way += 1
        try:
            yield turn
            outcome = "ok"
        except Exception as error:
            outcome = error.code if isinstance(error, SmithError) else SmithError.code
            raise
        finally:
            self.under_way -= 1
            self._note(caller, turn, outcome, perf_counter() - start)

    def _note(self, caller: Caller, turn: Watched, outcome: str, seconds: float) -> None:
        loop = turn.loop
        provider = loop.prompt.model.provider if loop else ""
        self.turns[provider, outcome] += 1
        self.whole_turn[provider].add(seconds)
        fields: dict[str, object] = {"key": caller.key_name or None, "provider": provider or None}
        fields |= {"outcome": outcome, "seconds": round(seconds, 3)}
        if loop and loop.reading_seconds is not None:
            wait, usage = turn.preparing + loop.reading_seconds, loop.usage
            self.first_token[provider].add(wait)
            self.tokens[provider, "prompt"] += usage.prompt_tokens
            self.tokens[provider, "completion"] += usage.completion_tokens
            fields |= {
                "model": loop.prompt.model.name[:100],
                "first_token_seconds": round(wait, 3),
                "prompt_tokens": usage.prompt_tokens,
                "completion_tokens": usage.completion_tokens,
                "sources": len(loop.prompt.sources),
                "tool_calls": len(loop.results),
            }
        log.info("turn", extra={"fields": {name: one for name, one in fields.items() if one is not None}})
