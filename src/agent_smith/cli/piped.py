"""The terminal for scripts: only answers go to standard output, and failure is a non-zero status."""

import argparse
import asyncio
import sys
from collections.abc import Sequence
from io import BytesIO

from agent_smith.agent.events import StepProgress
from agent_smith.app import App
from agent_smith.cli import report
from agent_smith.cli.answer_json import answer_line, command_line, error_line
from agent_smith.cli.output import printable, tell
from agent_smith.cli.session import Session
from agent_smith.conversations.events import Ended
from agent_smith.conversations.records import Retry, SavedMessage, UserPart
from agent_smith.errors import InvalidRequestError, SmithError, TooLargeError
from agent_smith.messages import Attachment, Text, ToolResult
from agent_smith.readers.attached import read_attached
from agent_smith.readers.by_content import suffix_for
from agent_smith.readers.text import decode

MAX_INPUT = 32 << 20
CUT_SHORT = 3  # the exit status of an answer that is printed but incomplete


async def answer_once(app: App, args: argparse.Namespace) -> int:
    question = args.prompt.encode(errors="replace").decode()
    parts: list[UserPart] = [Text(question)] if question.strip() else []
    if sys.stdin is not None and not sys.stdin.isatty():
        piped = sys.stdin.buffer.read(MAX_INPUT + 1)
        if len(piped) > MAX_INPUT:
            raise TooLargeError(f"Piped input is limited to {MAX_INPUT >> 20} MB. Use --ingest for more.")
        if piped.strip():
            parts.insert(0, await asyncio.to_thread(_attachment, app, piped))
    if not parts:
        raise InvalidRequestError("--prompt is empty. Give it a question.")
    return await _answer(Session(app, args, temporary=True), parts, stream=args.stream)


async def answer_lines(app: App, args: argparse.Namespace) -> int:
    """Each line is a turn of one conversation. A failed turn does not stop the rest."""
    session, status = Session(app, args, temporary=True), 0
    for raw in sys.stdin.buffer:
        try:
            line = _decoded(raw).strip()
            if line in ("/exit", "/quit"):
                break
            reply = await session.command(line)
            if isinstance(reply, str):
                _say(command_line(reply) if args.json else reply + "\n")
            elif line:
                ending = await _answer(session, reply or [Text(line)], stream=not args.json)
                status = status or ending
        except SmithError as error:
            tell(f"agent-smith: {error}")
            if args.json:
                _say(error_line(error))
            status = 1
    return status


async def _answer(session: Session, parts: Sequence[UserPart] | Retry, *, stream: bool) -> int:
    status = 0
    async for event in session.ask(parts):
        if isinstance(event, Text) and stream:
            _say(event.text)
        elif isinstance(event, StepProgress) and sys.stderr.isatty():
            tell(f"{event.doing}…")
        elif isinstance(event, ToolResult):
            tell(report.tool_outcome(event))
        elif isinstance(event, Ended):
            _conclude(event.message, streamed=stream, as_json=session.as_json)
            status = CUT_SHORT if report.cut_short(event.message) else 0
    return status


def _conclude(message: SavedMessage, *, streamed: bool, as_json: bool) -> None:
    line_end = "\n" if message.text and not message.text.endswith("\n") else ""
    if streamed:
        _say(line_end)
    if message.answer and (failure := message.answer.error):
        raise SmithError(failure.message, code=failure.code)
    if as_json:
        _say(answer_line(message))
        return
    if not streamed:
        _say(message.text + line_end)
    tell(*report.grounds(message), *report.warnings(message))


def _attachment(app: App, data: bytes) -> Attachment:
    """Text stays as it was written, even if it is HTML: the question may be about its markup."""
    if suffix_for(data[:8192]) in (None, ".html"):
        return Attachment("piped input", _decoded(data))
    try:
        attachment, warnings = read_attached(app.library.reader, BytesIO(data), "piped input")
    except SmithError as error:
        raise InvalidRequestError(f"The piped input cannot be read. {error}") from None
    if warnings:
        tell(*warnings)
    return attachment


def _decoded(data: bytes) -> str:
    try:
        return decode(data)
    except SmithError as error:
        raise InvalidRequestError(f"The piped input cannot be read. {error}") from None


def _say(text: str) -> None:
    print(printable(text) if sys.stdout.isatty() else text, end="", flush=True)
