"""How much evidence each model gets: about what it has been seen to read in a second."""

import asyncio
from bisect import bisect_right
from contextlib import suppress

from agent_smith.errors import StoreError
from agent_smith.providers.base import Model, Prompt
from agent_smith.store import Database
from agent_smith.store.settings import read_setting, write_setting
from agent_smith.text.tokens import message_tokens

# A few fixed steps, so that a draft and its final question get the same evidence.
BUDGETS = (300, 600, 1200, 2400, 4000)
_LEAST_SAMPLE = 50  # tokens, which even one excerpt has; shorter reads are mostly overhead
_SETTING = "evidence_budgets"


class ReadingSpeed:
    def __init__(self, database: Database) -> None:
        self._database = database
        with database.read() as connection:
            self._budgets: dict[str, int] = read_setting(connection, _SETTING, {})
        self._last_read: dict[str, list[int]] = {}

    def budget(self, model: Model) -> int:
        return BUDGETS[-1] if model.remote else self._budgets.get(model.id, BUDGETS[0])

    def unread_tokens(self, prompt: Prompt) -> int:
        """What the model has not just read. Servers count cached tokens too, so their count is no use."""
        before = self._last_read.get(prompt.model.id)
        marks = self._last_read[prompt.model.id] = [hash(message.text) for message in prompt.messages[-4:]]
        # A new process knows nothing of the cache, so it counts only what is surely new.
        seen = set(marks[:-1] if before is None else before)
        return sum(
            message_tokens(message)
            for message, mark in zip(prompt.messages[-2:], marks[-2:], strict=True)
            if mark not in seen
        )

    async def observe(self, model: Model, tokens: int, seconds: float) -> None:
        if model.remote or tokens < _LEAST_SAMPLE or seconds <= 0:
            return
        step = bisect_right(BUDGETS, self.budget(model)) - 1
        earned = max(0, bisect_right(BUDGETS, tokens / seconds) - 1)
        # Up one step at a time, since one fast read may have come from a cache.
        budget = BUDGETS[min(earned, step + 1)]
        if budget != self.budget(model):
            self._budgets[model.id] = budget
            await asyncio.to_thread(self._save, dict(self._budgets))

    def _save(self, budgets: dict[str, int]) -> None:
        # Not worth failing an answer for.
        with suppress(StoreError), self._database.write() as connection:
            write_setting(connection, _SETTING, budgets)
