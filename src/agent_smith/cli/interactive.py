"""Chat in a terminal: line editing, history, rendered answers."""

import argparse
import asyncio
import signal
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from prompt_toolkit import PromptSession
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter, WordCompleter
from prompt_toolkit.document import Document
from prompt_toolkit.history import InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from rich.console import Console
from rich.text import Text as RichText

from agent_smith.agent.events import Approval, Started, StepProgress
from agent_smith.app import App
from agent_smith.cli import report
from agent_smith.cli.confirm import ask_afresh
from agent_smith.cli.first_run import offer_first_model
from agent_smith.cli.markdown import REASONING_STYLE, Rendered, StreamedMarkdown
from agent_smith.cli.output import printable
from agent_smith.cli.session import HELP, Session
from agent_smith.conversations.events import Ended, ReasoningFound
from agent_smith.conversations.records import Retry, UserPart
from agent_smith.errors import SmithError
from agent_smith.memory.commands import COMMANDS as MEMORY_COMMANDS
from agent_smith.memory.commands import run_command
from agent_smith.messages import Reasoning, Text, ToolResult

_TYPING_PAUSE = 0.4
_RECALLED_CONVERSATIONS = 10


class CommandCompleter(Completer):
    def __init__(self, commands: Completer) -> None:
        self._commands = commands

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterable[Completion]:
        command, space, path = document.text_before_cursor.partition(" ")
        if command == "/attach" and space:
            return PathCompleter(expanduser=True).get_completions(Document(path), complete_event)
        return self._commands.get_completions(document, complete_event)


class Terminal:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._console = Console(highlight=False, markup=False, emoji=False)
        self._draft: asyncio.Task[None] | None = None
        keys = KeyBindings()
        keys.add("escape", "enter")(_new_line)
        self._prompt: PromptSession[str] = PromptSession(
            [("ansigreen bold", "› ")],
            history=InMemoryHistory(_earlier_questions(session)),
            key_bindings=keys,
            completer=CommandCompleter(WordCompleter(self._completions, sentence=True)),
            complete_while_typing=False,
            reserve_space_for_menu=0,
        )
        self._prompt.default_buffer.on_text_changed += self._typed

    async def run(self) -> None:
        await self._greet()
        while True:
            self._console.print()
            try:
                line = (await self._prompt.prompt_async()).strip()
            except KeyboardInterrupt:
                continue
            except EOFError:
                return
            finally:
                if self._draft:
                    self._draft.cancel()
            if line in ("/exit", "/quit"):
                return
            try:
                reply = await self._session.command(line)
                if isinstance(reply, str):
                    self._show(reply)
                    if line.startswith("/open "):
                        self._show_latest_exchange()
                    await self._session.prepare("")
                elif line:
                    await self._answer(reply or [Text(line)])
            except SmithError as error:
                self._show(str(error), "red")

    async def _greet(self) -> None:
        session = self._session
        try:
            _, model = await session.app.catalogue.resolve(session.settings.model)
            self._show(
                f"agent-smith · {report.model_name(model)} · /help for commands, Ctrl-D to leave", "dim"
            )
        except SmithError as error:
            self._show(f"{error} /model lists the others.", "red")
        if session.resumed:
            self._show(f"Continuing “{session.resumed.title}”", "dim")
            self._show_latest_exchange()
        if session.attached:
            self._show(session.attached_note(), "dim")
        await session.prepare("")

    def _show_latest_exchange(self) -> None:
        resumed = self._session.resumed
        for message in resumed.branch()[-2:] if resumed else ():
            text = printable(message.text)
            self._console.print("", Rendered(text) if message.role == "assistant" else f"› {text}", sep="\n")

    async def _answer(self, parts: list[UserPart] | Retry) -> None:
        markdown, waiting, thinking = StreamedMarkdown(self._console), self._console.status(""), False
        lasting = False
        self._console.print()
        waiting.start()
        try:
            with self._interrupt_stops_the_answer():
                async for event in self._session.ask(parts):
                    if isinstance(event, ReasoningFound):
                        markdown.redraw_as_reasoning(event.reasoning)
                    if isinstance(event, StepProgress):
                        waiting.update(RichText(printable(event.doing), "dim"))
                        lasting = event.lasts
                    elif isinstance(event, Started) and not lasting:
                        waiting.update(
                            RichText(printable(report.best_passage(event.grounding.sources)), "dim")
                        )
                    if not isinstance(event, Text | Reasoning | Approval | ToolResult | Ended):
                        continue
                    waiting.stop()
                    if thinking and not isinstance(event, Reasoning):
                        self._console.print("\n")
                    thinking = isinstance(event, Reasoning)
                    if isinstance(event, Text):
                        markdown.add(event.text)
                        continue
                    markdown.finish()
                    if isinstance(event, Reasoning):
                        self._console.print(
                            printable(event.text), style=REASONING_STYLE, end="", soft_wrap=True
                        )
                    elif isinstance(event, Approval):
                        await self._ask_permission(event)
                    elif isinstance(event, ToolResult):
                        self._show(report.tool_outcome(event), "dim")
                        waiting.update("")
                        waiting.start()
                    else:
                        self._conclude(event)
                        await self._offer_memory(event)
        finally:
            waiting.stop()
            markdown.finish()

    def _conclude(self, ended: Ended) -> None:
        answer = ended.message.answer
        if answer and answer.error:
            self._show(answer.error.message, "red")
            return
        if grounds := report.grounds(ended.message):
            self._show("\n".join(["", *grounds]), "dim")
        for warning in report.warnings(ended.message):
            self._show(warning, "yellow")
        for offer in report.offers(ended.message):
            self._show(offer, "cyan")

    async def _offer_memory(self, ended: Ended) -> None:
        answer, session = ended.message.answer, self._session
        if answer and (fact := answer.grounding.memory_offer):
            self._show(fact, "bold")
            reply = ""
            with suppress(KeyboardInterrupt, EOFError):
                reply = await ask_afresh("Remember this? [y/N] ")
            said = None
            if reply.strip().lower() in ("y", "yes"):
                command = f"/remember {fact}"
                said = await asyncio.to_thread(
                    run_command, session.app.memories, session.profile, command, ()
                )
            self._show(said or "Nothing was saved.")

    def _completions(self) -> list[str]:
        commands = sorted({*(usage.split()[0] for usage in HELP), *MEMORY_COMMANDS})
        offered = self._session.offered
        return [f"{name} {offered}" if name == "/search" and offered else name for name in commands]

    async def _ask_permission(self, approval: Approval) -> None:
        self._console.print(f"The model asks to use {approval.name}:", style="yellow")
        self._console.print(approval.detail, style="bold", soft_wrap=True)
        try:
            reply = await ask_afresh("Allow once? [y/N] ")
        except (KeyboardInterrupt, EOFError):
            await self._session.stop()
        else:
            await self._session.decide(approval.tool_call_id, reply.strip().lower() in ("y", "yes"))

    @contextmanager
    def _interrupt_stops_the_answer(self) -> Iterator[None]:
        loop = asyncio.get_running_loop()
        before = signal.signal(
            signal.SIGINT, lambda *_: asyncio.run_coroutine_threadsafe(self._session.stop(), loop)
        )
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, before)

    def _typed(self, buffer: Buffer) -> None:
        async def read_draft(draft: str) -> None:
            await asyncio.sleep(_TYPING_PAUSE)
            with suppress(SmithError):  # sending it will show the same error
                await self._session.prepare(draft)

        if self._draft:
            self._draft.cancel()
        if buffer.text.strip() and not buffer.text.startswith("/"):
            self._draft = asyncio.create_task(read_draft(buffer.text.strip()))

    def _show(self, text: str, style: str | None = None) -> None:
        self._console.print(printable(text), style=style)


def _new_line(event: KeyPressEvent) -> None:
    event.current_buffer.insert_text("\n")


def _earlier_questions(session: Session) -> list[str]:
    """From the saved conversations, so that deleting one also takes it out of the line history."""
    store = session.app.conversations
    recent = sorted(
        store.page(session.profile, limit=_RECALLED_CONVERSATIONS).conversations, key=lambda c: c.updated_at
    )
    messages = (message for summary in recent for message in store.get(session.profile, summary.id).messages)
    return [message.text for message in messages if message.role == "user" and message.text]


async def chat(app: App, args: argparse.Namespace) -> int:
    await offer_first_model(app, args)
    await Terminal(Session(app, args, temporary=False)).run()
    return 0
