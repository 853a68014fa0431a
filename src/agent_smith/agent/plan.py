"""Steps 1 to 4 of a turn: from a request to the prompt that the model will read."""

import asyncio
from dataclasses import dataclass, replace

from agent_smith.agent import intent
from agent_smith.agent.events import Departure, Grounding, LeftOut, TurnRequest
from agent_smith.agent.evidence.choose import choose
from agent_smith.agent.evidence.gather import Found, Gatherer, Inquiry
from agent_smith.agent.evidence.reading_speed import ReadingSpeed
from agent_smith.agent.evidence.recent import Recent
from agent_smith.agent.private_turns import PrivateTurns
from agent_smith.agent.prompt.history import Limits, Turn, to_turns, without_commands
from agent_smith.agent.prompt.window import first_kept, fit, room_for_messages, too_long
from agent_smith.agent.prompt.wording import RULES, preamble
from agent_smith.config import Config
from agent_smith.errors import InvalidRequestError
from agent_smith.knowledge.library import Library
from agent_smith.messages import Image, Message, Source, ToolSpec
from agent_smith.providers.base import Model, Notice, Options, Prompt, Provider
from agent_smith.providers.catalogue import Catalogue
from agent_smith.providers.quote import QUOTE
from agent_smith.tools.toolbox import Offer, Toolbox, ToolContext

_BREADTH = 4  # times the budget, for summaries and comparisons
_QUOTE_BUDGET = 600


@dataclass(slots=True)
class Plan:
    provider: Provider
    model: Model
    system: str
    turns: list[Turn]
    tools: tuple[ToolSpec, ...]
    offer: Offer | None  # None when the tools are the client's
    options: Options
    room: int
    from_program: bool
    grounding: Grounding
    notices: list[Notice]
    left_out: list[LeftOut]
    departures: list[Departure]
    seconds: dict[str, float]

    def lay_out(self, squeeze: float = 1.0) -> tuple[Prompt, list[Notice]]:
        """`squeeze` makes up for a tokenizer that needs more tokens than we estimated."""
        fitted = fit(
            self.turns, preamble(self.grounding), int(self.room / squeeze), may_cut=not self.from_program
        )
        window = f"the {self.model.window:,}-token window"
        notices = []
        if fitted.dropped_messages:
            message = (
                f"The oldest {fitted.dropped_messages} messages no longer fit {window} and were left out."
            )
            notices.append(Notice("history_dropped", message))
        if fitted.cut_characters:
            message = f"About {fitted.cut_characters:,} characters were cut from the middle of your message"
            notices.append(Notice("message_cut", f"{message} to fit {window}."))
        prompt = Prompt(
            self.model, self.system, fitted.messages, self.tools, self.options, self.grounding.sources,
            tools_optional=not self.from_program,
        )  # fmt: skip
        return prompt, notices


@dataclass(frozen=True, slots=True)
class _Reach:
    """What a turn may draw on."""

    from_program: bool  # it brings its own tools or format, and passes through
    collections: tuple[str, ...] | None
    own_documents: bool
    web: bool

    @property
    def grounded(self) -> bool:
        return not self.from_program or bool(self.collections) or self.web


@dataclass(frozen=True, slots=True)
class Planner:
    config: Config
    catalogue: Catalogue
    library: Library
    gatherer: Gatherer
    toolbox: Toolbox
    reading_speed: ReadingSpeed
    recent: Recent
    private_turns: PrivateTurns

    async def plan(self, request: TurnRequest, *, draft: bool = False) -> Plan:
        """A draft never reaches the web."""
        provider, model = await self.catalogue.resolve(request.model)
        request = replace(request, messages=without_commands(request.messages))
        _refuse_what_the_model_cannot_take(request, model)
        reach = self._reach(request, provider, model)
        offer, notices = await self._offer(request, model, reach)
        tools = request.client_tools or (offer.specs if offer else ())
        system = self._system(request, with_rules=reach.grounded)
        room = room_for_messages(model, system, tools, request.options.max_tokens)
        turns = _turns(request, model, room, has_tools=bool(tools), from_program=reach.from_program)

        found, grounding, left_out = Found(), Grounding(), list[LeftOut]()
        if reach.grounded and any(message.role == "user" for message in request.messages):
            question = await self._question(request, model, reach, turns, room, draft=draft)
            found, grounding, left_out = await self._ground(question, model, turns[-1])
        if request.options.think and not model.thinking:
            notices.append(Notice("parameter_ignored", f"{model.id} cannot think aloud, so thinking is off."))
        return Plan(
            provider, model, system, turns, tools, offer, self._options(request.options), room,
            reach.from_program, grounding, notices + found.notices, left_out, found.departures, found.seconds,
        )  # fmt: skip

    def _reach(self, request: TurnRequest, provider: Provider, model: Model) -> _Reach:
        from_program = bool(request.client_tools or request.options.response_format)
        collections = request.collections
        if not self.config.knowledge.enabled or (from_program and not collections):
            collections = ()
        allowed = bool(collections or (provider.config and provider.config.allow_documents))
        web = self._wants_web(request, provider, from_program)
        return _Reach(from_program, collections, own_documents=allowed or not model.remote, web=web)

    async def _offer(
        self, request: TurnRequest, model: Model, reach: _Reach
    ) -> tuple[Offer | None, list[Notice]]:
        if reach.from_program:
            return None, []
        context = ToolContext(
            profile=request.profile,
            collections=reach.collections,
            remote=model.remote,
            own_documents=reach.own_documents,
            can_ask=bool(request.approve),
            operator=request.caller.operator,
        )
        offer = await self.toolbox.offer(context)
        if model.tools:
            return offer, []
        # Only someone who set tools up would miss them.
        missed = offer.specs and (self.config.tools.workspace or self.config.mcp_servers)
        return None, [Notice.no_tools(model.id)] if missed and model is not QUOTE else []

    async def _question(
        self, request: TurnRequest, model: Model, reach: _Reach, turns: list[Turn], room: int, *, draft: bool
    ) -> Inquiry:
        last = max(index for index, message in enumerate(request.messages) if message.role == "user")
        message, history, profile = request.messages[last], request.messages[:last], request.profile
        if not draft:
            self.private_turns.note(profile, message, web=reach.web)
        said = [earlier for earlier in history if earlier.role != "system"]
        first, web = first_kept(turns[:-1], room), reach.web and not draft
        return Inquiry(
            message=message,
            history=self.private_turns.marked(profile, said) if web else said,
            profile=profile,
            local=not model.remote,
            collections=reach.collections,
            own_documents=reach.own_documents,
            memory=not reach.from_program,
            web=web,
            web_forced=web and bool(request.web_search),
            earlier=await self._earlier_sources(profile, history, reach.collections, reach.own_documents),
            set_aside=[
                file
                for index, turn in enumerate(turns)
                for file in turn.set_aside + (turn.files if index < first else [])
            ],
            file_in_view=any(turn.files for turn in turns[first:]),
            room=max(room - turns[-1].tokens, room // 4),
        )

    async def _ground(
        self, question: Inquiry, model: Model, turn: Turn
    ) -> tuple[Found, Grounding, list[LeftOut]]:
        found = await self.gatherer.gather(question)
        # The band is about retrieval, and says nothing of a file or picture that the model can see.
        just_given = turn.files or _has_image(question.message)
        if just_given or (question.file_in_view and found.confidence == "low"):
            found.wants_facts = False
        budget = _QUOTE_BUDGET if model is QUOTE else self.reading_speed.budget(model)
        budget *= _BREADTH if intent.needs_breadth(question.text) else 1
        grounding, left_out = choose(found, question, budget)
        return found, grounding, left_out

    def _options(self, options: Options) -> Options:
        if options.sampling.temperature is not None:
            return options
        return replace(options, sampling=replace(options.sampling, temperature=self.config.agent.temperature))

    def _wants_web(self, request: TurnRequest, provider: Provider, from_program: bool) -> bool:
        if not self.config.web_allowed:
            return False
        if request.web_search is not None:
            return request.web_search
        return not from_program and provider.config is not None and provider.config.searches_web

    def _system(self, request: TurnRequest, *, with_rules: bool) -> str:
        ours = [RULES, self.config.agent.system_prompt] if with_rules else []
        theirs = [message.text for message in request.messages if message.role == "system"]
        return "\n\n".join(text for text in [*ours, *theirs] if text.strip())

    async def _earlier_sources(
        self, profile: str, history: tuple[Message, ...], collections: tuple[str, ...] | None, own: bool
    ) -> list[Source]:
        """The sources of the latest answer that had any, as far as this turn may use them."""
        answers = (message for message in history[:-7:-1] if message.role == "assistant")
        sources = next(filter(None, (self.recent.sources_of(profile, answer) for answer in answers)), ())
        if collections is None and not own and sources:
            known = await asyncio.to_thread(self.library.collections, profile)
            collections = tuple(collection.name for collection in known if collection.shipped)
        return [
            source
            for source in sources
            if source.kind != "memory" and (collections is None or source.collection in (None, *collections))
        ]


def _turns(
    request: TurnRequest, model: Model, room: int, *, has_tools: bool, from_program: bool
) -> list[Turn]:
    if room < 64:
        raise too_long(model, "The system prompt")
    tool_result_tokens = None if from_program else room // 8
    limits = Limits(room * 7 // 10, model.vision, has_tools or from_program, tool_result_tokens)
    turns = to_turns(request.messages, limits)
    if not turns or not turns[-1].messages:
        raise InvalidRequestError("There is no user message to answer.", param="messages")
    if from_program and turns[-1].tokens > model.window:
        raise too_long(model, "The last message")
    return turns


def _has_image(message: Message) -> bool:
    return any(isinstance(part, Image) for part in message.parts)


def _refuse_what_the_model_cannot_take(request: TurnRequest, model: Model) -> None:
    if request.client_tools and not model.tools:
        raise InvalidRequestError(
            f"{model.id} cannot call tools. Leave `tools` out, or choose a model that can.",
            code="unsupported_parameter",
            param="tools",
        )
    if request.messages and _has_image(request.messages[-1]) and not model.vision:
        raise InvalidRequestError(
            f"{model.id} cannot see images. Leave the image out, or choose a model that can.",
            code="unsupported_parameter",
            param="messages",
        )
