"""From a request to the prompt: reads the question, gathers evidence, chooses from it and lays it out."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from agent_smith.agent.conversation_keys import ConversationKeys
from agent_smith.agent.events import Departure, Grounding, LeftOut, Report, TurnRequest
from agent_smith.agent.evidence.base import EvidenceSource, Inquiry
from agent_smith.agent.evidence.choose import choose
from agent_smith.agent.evidence.gather import gather
from agent_smith.agent.evidence.recent import RecentSources
from agent_smith.agent.prompt.history import Limits, files_set_aside, to_turns, without_commands
from agent_smith.agent.prompt.layout import PromptLayout
from agent_smith.agent.prompt.window import first_kept, room_for_messages, too_long
from agent_smith.agent.prompt.wording import system_prompt
from agent_smith.agent.record import TurnRecord
from agent_smith.config import Config
from agent_smith.config.addresses import host_of
from agent_smith.errors import InvalidRequestError
from agent_smith.knowledge.library import Library
from agent_smith.messages import Image, Source, ToolSpec
from agent_smith.providers.base import Model, Notice, Provider
from agent_smith.providers.catalogue import Catalogue
from agent_smith.providers.quote import QUOTE
from agent_smith.tools.toolbox import Offer, Toolbox, ToolContext

_FOR_FACTS = 0.1  # a temperature


@dataclass(frozen=True, slots=True)
class Plan:
    provider: Provider
    layout: PromptLayout
    offer: Offer | None  # None when the tools are the client's
    notices: Sequence[Notice]
    reply: str = ""  # stands in place of the model's answer
    addenda: Sequence[Callable[[str, Sequence[Source]], str]] = ()


@dataclass(frozen=True, slots=True)
class Planner:
    config: Config
    catalogue: Catalogue
    library: Library
    toolbox: Toolbox
    sources: Sequence[EvidenceSource]
    recent: RecentSources
    conversation_keys: ConversationKeys

    async def plan(
        self,
        request: TurnRequest,
        record: TurnRecord,
        report: Report = lambda _: None,
        *,
        draft: bool = False,
    ) -> Plan:
        """A draft never reaches the web."""
        provider, model = await self.catalogue.resolve(request.model)
        record.model = model.id
        options = replace(request.options, conversation_key=await self.conversation_keys.of(request, model))
        request = replace(request, messages=without_commands(request.messages), options=options)
        _refuse_what_the_model_cannot_take(request, model)
        await provider.load(model)  # while the evidence is gathered
        scope = self._scope(request, provider, model, record)
        offer, notices = await self._offer(request, model, scope)
        # A program's request passes through, unless it asks for evidence.
        grounded = not request.from_program or bool(scope.collections or request.web_search)
        layout = self._lay_out(request, model, offer.specs if offer else request.client_tools, grounded)
        if request.options.think and not model.thinking:
            notices.append(Notice("parameter_ignored", f"{model.id} cannot think aloud, so thinking is off."))
        reply, addenda = "", []
        if grounded and any(message.role == "user" for message in request.messages):
            inquiry = await self._read(request, provider, layout, scope, record, draft=draft)
            found = await gather(self.sources, inquiry, record, report)
            reply = "" if request.from_program else "".join(evidence.reply for evidence in found)
            record.grounding, left_out = choose(found, inquiry)
            record.left_out += left_out
            if not request.from_program:
                addenda = [evidence.addendum for evidence in found if evidence.addendum and not reply]
                offered = next((evidence.memory_offer for evidence in found if evidence.memory_offer), None)
                record.grounding = replace(record.grounding, memory_offer=offered)
            notices += [notice for evidence in found for notice in evidence.notices]
            record.left_out += [LeftOut("File", one.message) for one in notices if one.code == "partial_file"]
            layout = replace(layout, guidance=[line for evidence in found for line in evidence.guidance])
            if len(layout.turns) > 1 and _does_better_without_history(inquiry, record.grounding):
                layout = replace(layout, turns=layout.turns[-1:], earlier=inquiry.question.leans_on)
                record.left_out.append(
                    LeftOut("Conversation", "a small model would copy its earlier answers")
                )
            if _looks_up_a_fact(inquiry, record.grounding) and not model.remote:
                layout = _with_low_temperature(layout, provider)
        return Plan(provider, replace(layout, grounding=record.grounding), offer, notices, reply, addenda)

    def _scope(
        self, request: TurnRequest, provider: Provider, model: Model, record: TurnRecord
    ) -> ToolContext:
        """What the turn may draw on, for its tools and its evidence alike."""
        collections = request.collections
        if not self.config.knowledge.enabled or (request.from_program and not collections):
            collections = ()
        allowed = bool(collections or (provider.config and provider.config.allow_documents))
        return ToolContext(
            profile=request.profile,
            collections=collections,
            remote=model.remote,
            own_documents=allowed or not model.remote,
            can_ask=bool(request.approve),
            operator=request.caller.operator,
            # Given no address, a small model makes one up instead of answering.
            http=not model.small or any("://" in one.text for one in request.messages if one.role == "user"),
            cite=record.cite,
        )

    async def _offer(
        self, request: TurnRequest, model: Model, scope: ToolContext
    ) -> tuple[Offer | None, list[Notice]]:
        if request.from_program:
            return None, []
        offer = await self.toolbox.offer(scope)
        if model.tools:
            return offer, []
        # Only someone who set tools up would miss them.
        missed = offer.specs and (self.config.tools.workspace or self.config.mcp_servers)
        return None, [Notice.no_tools(model.id)] if missed and model is not QUOTE else []

    def _lay_out(
        self, request: TurnRequest, model: Model, tools: tuple[ToolSpec, ...], grounded: bool
    ) -> PromptLayout:
        """All but the evidence."""
        agent, options, from_program = self.config.agent, request.options, request.from_program
        ours = [system_prompt(model), agent.system_prompt] if grounded else []
        theirs = [message.text for message in request.messages if message.role == "system"]
        system = "\n\n".join(text for text in [*ours, *theirs] if text.strip())
        room = room_for_messages(model, system, tools, options.max_tokens)
        if room < 64:
            raise too_long(model, "The system prompt")
        limits = Limits(
            room * 7 // 10, model.vision, bool(tools) or from_program, None if from_program else room // 8
        )
        turns = to_turns(request.messages, limits)
        if not turns or not turns[-1].messages:
            raise InvalidRequestError("There is no user message to answer.", param="messages")
        if from_program and turns[-1].tokens > model.window:
            raise too_long(model, "The last message")
        if options.sampling.temperature is None:
            options = replace(options, sampling=replace(options.sampling, temperature=agent.temperature))
        return PromptLayout(model, system, turns, tools, options, room, from_program)

    async def _read(
        self,
        request: TurnRequest,
        provider: Provider,
        layout: PromptLayout,
        scope: ToolContext,
        record: TurnRecord,
        *,
        draft: bool,
    ) -> Inquiry:
        *history, message = request.up_to_the_question()
        if embedder_url := self.library.embedder_loader.destination:
            record.departures.append(Departure(host_of(embedder_url), "the question, for its embedding"))
        with record.timing("question"):
            question = await asyncio.to_thread(self.library.read_question, message.text, history)
        turns, room = layout.turns, layout.room
        first = first_kept(turns[:-1], room)
        set_aside, replaced = files_set_aside(turns, first)
        record.left_out += [LeftOut(name, "a newer file of this name was attached") for name in replaced]
        record.left_out += [cut for turn in turns[first:] for cut in turn.cuts]
        return Inquiry(
            question=question,
            request=request,
            message=message,
            history=history,
            provider=provider,
            model=layout.model,
            collections=scope.collections,
            own_documents=scope.own_documents,
            earlier=await self.recent.latest(request.profile, history, saved=bool(request.conversation_id)),
            set_aside=set_aside,
            in_view=[file for turn in turns[first:] for file in turn.files],
            room=max(room - turns[-1].tokens, room // 4),
            draft=draft,
        )


def _looks_up_a_fact(inquiry: Inquiry, grounding: Grounding) -> bool:
    return inquiry.question.factual and grounding.confidence in ("medium", "high")


def _does_better_without_history(inquiry: Inquiry, grounding: Grounding) -> bool:
    """A small model is right more often from the evidence alone, when that is where the answer is."""
    in_history = inquiry.file_in_view or inquiry.question.cited
    return inquiry.model.small and _looks_up_a_fact(inquiry, grounding) and not in_history


def _with_low_temperature(layout: PromptLayout, provider: Provider) -> PromptLayout:
    """Local servers sample for chat, Ollama at 0.8. A model that thinks needs that, or it goes in circles."""
    options = layout.options
    thinks = provider.config and provider.config.think if options.think is None else options.think
    if thinks or options.sampling.temperature is not None:
        return layout
    sampling = replace(options.sampling, temperature=_FOR_FACTS)
    return replace(layout, options=replace(options, sampling=sampling))


def _refuse_what_the_model_cannot_take(request: TurnRequest, model: Model) -> None:
    by_schema = request.options.forces_a_call and model.is_language_model  # which any model can keep to
    if request.client_tools and not (model.tools or by_schema):
        raise InvalidRequestError(
            f"{model.id} cannot call tools. Leave `tools` out, or choose a model that can.",
            code="unsupported_parameter",
            param="tools",
        )
    last_parts = request.messages[-1].parts if request.messages else ()
    if not model.vision and any(isinstance(part, Image) for part in last_parts):
        raise InvalidRequestError(
            f"{model.id} cannot see images. Leave the image out, or choose a model that can.",
            code="unsupported_parameter",
            param="messages",
        )
