"""OpenAI's Chat Completions."""

from fastapi import APIRouter, Request, Response

from agent_smith.agent.answer import collect
from agent_smith.server.context import app_of, caller_of
from agent_smith.server.openai.chat_reply import chunks, completion
from agent_smith.server.openai.chat_request import ChatRequest
from agent_smith.server.openai.content import SentMessages
from agent_smith.server.sse import EventStream, SlowJson

router = APIRouter()


@router.post("/v1/chat/completions")
async def chat_completions(body: ChatRequest, request: Request) -> Response:
    # Called directly: as dependencies they would delay the first token.
    app, caller = await app_of(request), await caller_of(request)
    notices = body.ignored()
    turn = app.agent.turn(await body.turn(caller, SentMessages(app.library.reader, notices)))
    if body.stream:
        include_usage = bool(body.stream_options and body.stream_options.include_usage)
        return EventStream(chunks(turn, notices, include_usage=include_usage))

    async def whole() -> object:
        return completion(await collect(turn), notices)

    return SlowJson(whole)
