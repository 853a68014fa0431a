"""The conversation that the terminal is in, and its slash commands."""

import argparse
import asyncio
from collections.abc import AsyncGenerator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import cast

from agent_smith.agent.events import Receipt
from agent_smith.app import App
from agent_smith.cli import report
from agent_smith.cli.attaching import read_file, typed_path
from agent_smith.cli.commands import chats
from agent_smith.cli.output import tell
from agent_smith.conversations.events import LiveEvent
from agent_smith.conversations.records import Conversation, ConversationSettings, Retry, UserPart
from agent_smith.errors import InvalidRequestError, NotFoundError
from agent_smith.memory.commands import is_command
from agent_smith.messages import Attachment, Image, Text
from agent_smith.websearch.choice import WebChoice

HELP = {
    "/model [NAME]": "list the models, or switch to one",
    "/new": "start a new conversation",
    "/chats [WORDS]": "list the latest conversations, or those that hold these words",
    "/open N": "go on with one of those, by its number or its id",
    "/attach FILE": "attach a document or an image to your next message; /detach takes them off",
    "/search [QUERY]": "search the web once, and answer the last question again",
    "/web on|off": "search the web in this conversation, or not. For every one: /web always|ask|never",
    "/more": "answer the last question again, with more evidence",
    "/past": "answer it again, and let a remote model read your earlier conversations",
    "/think on|off": "have the model think before it answers, or not",
    "/source N": "show a source of the last answer",
    "/why": "show what the last answer rests on, and what left this machine",
    "/remember TEXT": "save a memory; also /memories, /forget ID and /correct TEXT",
    "/help": "show this list",
    "/exit": "leave; so does Ctrl-D. Ctrl-C stops an answer, and Alt-Enter adds a line",
}
_WEB_CHOICES = {
    "always": "The web is searched without asking, unless a conversation touches your own material.",
    "ask": "You are asked before each search of the web.",
    "never": "No search of the web is made or offered. /web ask undoes this.",
}


class Session:
    def __init__(self, app: App, args: argparse.Namespace, *, temporary: bool) -> None:
        self.app = app
        self.profile: str = args.profile
        self._temporary = temporary
        self.as_json: bool = args.json
        self.resumed: Conversation | None = None
        self.id: str | None = None
        self.last_id: int | None = None
        self.offered: str | None = None  # the search that the last answer did without
        self.settings = ConversationSettings()
        self.attached: list[Attachment | Image] = []  # for the next message
        self._listed: list[str] = []  # the ids that /chats last showed
        if args.resume is not None:
            store = app.conversations
            self._resume(store.get(self.profile, args.resume) if args.resume else store.latest(self.profile))
        for path in args.attach or ():
            tell(*self._attach(path))
        if args.system is not None:
            self.settings = replace(
                self.settings, system_prompt=args.system.encode(errors="replace").decode()
            )
        if args.model or args.provider:
            self.settings = replace(self.settings, model=None)  # the flags have set the default
        if args.collection:
            self.settings = replace(self.settings, collections=tuple(args.collection))

    async def ask(self, parts: Sequence[UserPart] | Retry) -> AsyncGenerator[LiveEvent, None]:
        store, live = self.app.conversations, self.app.live
        again = await asyncio.to_thread(self._last_answer_id) if isinstance(parts, Retry) else 0
        if self.id is None:
            created = await asyncio.to_thread(
                store.create, self.profile, self.settings, temporary=self._temporary
            )
            self.id = created.id
        else:
            await asyncio.to_thread(store.update, self.profile, self.id, settings=self.settings)
        if isinstance(parts, Retry):
            exchange = await live.regenerate(self.profile, self.id, again, retry=parts)
        else:
            exchange = await live.send(self.profile, self.id, self.last_id, [*self.attached, *parts])
            self.attached = []
        self.last_id = exchange.answer.id
        async for event in live.follow(self.profile, self.id, self.last_id):
            if event.type == "started" and event.model.is_language_model:
                self.settings = replace(self.settings, model=event.model.id)
            if event.type == "started":
                self.offered = event.grounding.web.query if event.grounding.web.status == "offered" else None
            yield event

    async def stop(self) -> None:
        if self.id and self.last_id:
            await self.app.live.stop(self.profile, self.id, self.last_id)

    async def decide(self, tool_call_id: str, allow: bool) -> None:
        if self.id and self.last_id:
            await self.app.live.decide(self.profile, self.id, self.last_id, tool_call_id, allow)

    async def prepare(self, draft: str) -> None:
        parts = [*self.attached, Text(draft)] if draft else []
        await self.app.live.prepare(self.profile, self.id, self.last_id, parts, self.settings)

    async def command(self, line: str) -> str | Retry | None:
        """What one of the terminal's own commands says or asks for; None if the line is for the agent."""
        name, _, argument = (part.strip() for part in line.partition(" "))
        match name:
            case "/help":
                return "\n".join(f"{usage:<17}{meaning}" for usage, meaning in HELP.items())
            case "/new":
                self.id = self.last_id = self.offered = None
                self.attached = []
                return "Started a new conversation."
            case "/chats":
                return await asyncio.to_thread(self._list_chats, argument)
            case "/open" if argument:
                return await asyncio.to_thread(self._open, argument)
            case "/attach" if argument:
                warnings = await asyncio.to_thread(self._attach, typed_path(argument))
                return "\n".join([*warnings, self.attached_note()])
            case "/detach":
                self.attached = []
                return "Nothing is attached."
            case "/model" | "/models":
                return await self._switch_model(argument) if argument else await self._list_models()
            case "/web" | "/search" if argument not in ("off", "never") and not self.app.config.web_allowed:
                raise InvalidRequestError("Web search was switched off when agent-smith started.")
            case "/web" if argument in ("on", "off"):
                self.settings = replace(self.settings, web_search=argument == "on")
                return f"Web search is {argument}."
            case "/web" if argument in _WEB_CHOICES:
                await asyncio.to_thread(self.app.web_choices.save, self.profile, cast(WebChoice, argument))
                self.settings = replace(self.settings, web_search=None)
                return (
                    Retry(self.offered) if argument == "always" and self.offered else _WEB_CHOICES[argument]
                )
            case "/search" if argument or self.offered:
                return Retry(argument or self.offered)
            case "/more":
                return Retry(more_evidence=True)
            case "/past":
                return Retry(past_conversations=True)
            case "/think" if argument in ("on", "off"):
                self.settings = replace(self.settings, thinking=argument == "on")
                return f"Thinking is {argument}."
            case "/why" | "/source":
                receipt = await asyncio.to_thread(self._last_receipt)
                return (
                    report.receipt(receipt) if name == "/why" else report.passage(receipt.sources, argument)
                )
        if name[:1] == "/" and name[1:].isalpha() and not is_command(name):
            usage = next((usage for usage in HELP if usage.split()[0] == name), None)
            raise InvalidRequestError(f"Write it as {usage}." if usage else f"There is no {name}. Try /help.")
        return None

    def attached_note(self) -> str:
        names = (part.name if isinstance(part, Attachment) else "an image" for part in self.attached)
        return f"Attached to your next message: {', '.join(names)}."

    def _attach(self, path: Path) -> list[str]:
        part, warnings = read_file(self.app.library.reader, path)
        self.attached.append(part)
        return warnings

    def _resume(self, conversation: Conversation) -> None:
        self.resumed, self.id, self.last_id = conversation, conversation.id, conversation.leaf_id
        self.settings, self.offered = conversation.settings, None

    def _list_chats(self, words: str) -> str:
        found = chats.find(self.app.conversations, self.profile, words)
        self._listed = [summary.id for summary in found]
        lines = [f"{number:4}  {chats.described(summary)}" for number, summary in enumerate(found, start=1)]
        return "\n".join([*lines, "Go on with one: /open N."]) if found else "No conversation was found."

    def _open(self, which: str) -> str:
        numbered = {str(number): one for number, one in enumerate(self._listed, start=1)}
        if len(which) < 4 and which not in numbered:
            raise NotFoundError("Give a number from the list that /chats shows, or an id.")
        conversation = self.app.conversations.get(self.profile, numbered.get(which, which))
        self._resume(conversation)
        model = conversation.settings.model
        return f"Continuing “{conversation.title}”" + (f" with {model}" if model else "")

    def _last_receipt(self) -> Receipt:
        return self.app.conversations.receipt(self.profile, self.id or "", self._last_answer_id())

    def _last_answer_id(self) -> int:
        """The reply to a memory command is no answer: nothing went into it, and it must not run twice."""
        if self.id:
            branch = self.app.conversations.get(self.profile, self.id).path_to(self.last_id)
            for question, answer in reversed(list(pairwise(branch))):
                if answer.role == "assistant" and not is_command(question.text):
                    return answer.id
        raise NotFoundError("There is no answer yet. Ask a question first.")

    async def _switch_model(self, name: str) -> str:
        _, model = await self.app.catalogue.resolve(name)
        self.settings = replace(self.settings, model=model.id)
        return f"Now talking to {report.model_name(model)}."

    async def _list_models(self) -> str:
        catalogue = self.app.catalogue
        lines = [f"  {report.model_name(model)}" for model in await catalogue.models()]
        lines += [f"  {listing.error}" for listing in catalogue.listings.values() if listing.error]
        return "\n".join([*lines, "Switch with /model NAME."])
