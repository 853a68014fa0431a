"""What `--json` prints: one object on one line for each turn."""

import orjson

from agent_smith.conversations.records import AnswerDetails, SavedMessage
from agent_smith.errors import SmithError
from agent_smith.messages import Reasoning, ToolResult


def answer_line(message: SavedMessage) -> str:
    answer = message.answer or AnswerDetails()
    grounding = answer.grounding
    return _line(
        text=message.text,
        reasoning="".join(part.text for part in message.parts if isinstance(part, Reasoning)),
        model=answer.model and answer.model.id,
        finish_reason=answer.reason,
        grounding={"confidence": grounding.confidence, "sources": grounding.sources, "web": grounding.web},
        check=answer.check,
        notices=answer.notices,
        tool_results=[part for part in message.parts if isinstance(part, ToolResult)],
        usage=answer.usage,
    )


def command_line(reply: str) -> str:
    return _line(text=reply.encode(errors="replace").decode())


def error_line(error: SmithError) -> str:
    return _line(error={"code": error.code, "message": str(error).encode(errors="replace").decode()})


def _line(**fields: object) -> str:
    return orjson.dumps(fields, option=orjson.OPT_APPEND_NEWLINE).decode()
