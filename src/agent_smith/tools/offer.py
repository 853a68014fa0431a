"""The tools of one turn. A call to anything else does not run."""

import asyncio
import logging
import unicodedata
from collections.abc import Sequence
from typing import Any

import orjson

from agent_smith.errors import SmithError
from agent_smith.messages import ToolCall, ToolResult
from agent_smith.text.secrets import Keys
from agent_smith.tools.base import MAX_OUTPUT, Tool, ToolContext, ToolError
from agent_smith.tools.written_call import written_call

_GRACE_SECONDS = 2  # lets a tool that keeps its own time report what it has so far

log = logging.getLogger(__name__)


class Offer:
    def __init__(self, tools: Sequence[Tool[Any]], context: ToolContext, keys: Keys, seconds: float) -> None:
        self._tools = {tool.name: tool for tool in tools}
        self._context = context
        self._keys = keys
        self._seconds = seconds
        self.specs = tuple(tool.spec for tool in self._tools.values())

    def question(self, call: ToolCall) -> str | None:
        """What the user must approve first. None too for a call that `run` will refuse."""
        tool, arguments = self._valid(call) or (None, None)
        return _visible(tool.describe(arguments)) if tool and tool.asks else None

    def destination(self, call: ToolCall) -> str | None:
        tool, arguments = self._valid(call) or (None, None)
        return tool.destination(arguments) if tool else None

    async def run(self, call: ToolCall) -> ToolResult:
        try:
            tool, arguments = self._parse(call)
            async with asyncio.timeout(self._seconds + _GRACE_SECONDS):
                return self._result(call, await tool.run(arguments, self._context), is_error=False)
        except TimeoutError:
            failure = f"No result after {self._seconds:g} s (tools.timeout_seconds)."
        except SmithError as error:
            failure = str(error)
        except Exception as error:
            log.exception("The tool %s failed", call.name)
            failure = f"The tool failed unexpectedly ({type(error).__name__})."
        return self._result(call, failure, is_error=True)

    def recover(self, reply: str) -> ToolCall | None:
        call = written_call(reply)
        return call if call and self._valid(call) else None

    def _parse(self, call: ToolCall) -> tuple[Tool[Any], Any]:
        tool = self._tools.get(call.name)
        if tool is None:
            raise ToolError(
                f"There is no tool `{call.name}`. The tools are: {', '.join(self._tools) or 'none'}."
            )
        try:
            values = orjson.loads(call.arguments.strip() or "{}")
        except orjson.JSONDecodeError as error:
            raise ToolError(f"The arguments are not valid JSON: {error}.") from None
        if not isinstance(values, dict):
            raise ToolError("The arguments must be a JSON object.")
        return tool, tool.parse(values)

    def _valid(self, call: ToolCall) -> tuple[Tool[Any], Any] | None:
        try:
            return self._parse(call)
        except ToolError:
            return None

    def _result(self, call: ToolCall, content: str, *, is_error: bool) -> ToolResult:
        content = self._keys.hidden_in(content)
        if len(content) > MAX_OUTPUT:
            content = f"{content[:MAX_OUTPUT]}\n[{len(content) - MAX_OUTPUT} more characters left out]"
        # A file's name need not be valid Unicode, and JSON must be.
        return ToolResult(
            call.id, call.name, call.arguments, content.encode(errors="replace").decode(), is_error
        )


def _visible(text: str) -> str:
    """Spells out the characters that could hide or reorder part of what is being approved."""
    return "".join(
        ascii(char)[1:-1] if unicodedata.category(char)[0] in "CZ" and char not in " \n\t" else char
        for char in text
    )
