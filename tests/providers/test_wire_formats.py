"""Each behaviour on each provider's own wire format."""

import json
import logging
from contextlib import closing
from http.client import HTTPConnection

import aiohttp
import openai
import pytest

from agent_smith.providers import endpoint
from tests.support.loopback import eventually
from tests.support.ollama import Reply
from tests.support.openai_responses import ResponsesStandIn

KEY = "sk-very-secret-0123456789"
HELLO = [{"role": "user", "content": "hello"}]
ADD = {"type": "function", "function": {"name": "add", "parameters": {"type": "object"}}}


@pytest.fixture
def responses_server():
    with ResponsesStandIn() as server:
        yield server


@pytest.fixture(params=["ollama", "openai", "responses", "anthropic"])
def upstream(request, ollama):
    ollama.install("test:latest", "tools", "vision", "thinking")
    stand_in = ollama if request.param == "ollama" else request.getfixturevalue(f"{request.param}_server")
    stand_in.kind = "openai" if request.param == "responses" else request.param
    return stand_in


@pytest.fixture
def start(serve, upstream):
    def with_settings(**settings):
        url = getattr(upstream, "base_url", upstream.url)
        provider = {"kind": upstream.kind, "base_url": url, "api_key": KEY, "model": "test", **settings}
        provider["responses_api"] = isinstance(upstream, ResponsesStandIn)
        return serve(
            {"default_provider": "up", "providers": {"up": provider}, "agent": {"read_ahead": False}}
        )

    return with_settings


def streamed(server, **fields):
    with server.openai.chat.completions.stream(model="up/test", **{"messages": HELLO, **fields}) as stream:
        return stream.get_final_completion()


@pytest.mark.parametrize("stream", [True, False])
@pytest.mark.parametrize("remote", [True, False])
def test_only_a_local_server_gets_the_conversation_key(start, upstream, stream, remote):
    start(stream=stream, remote=remote).ask("hello", prompt_cache_key="ticket-7")
    assert ("x-session-id" in upstream.headers[-1]) is not remote
    assert "ticket-7" not in f"{upstream.chats[-1]} {upstream.headers[-1]}"


@pytest.mark.parametrize("stream", [True, False])
def test_text_reasoning_and_usage(start, upstream, stream):
    upstream.default = Reply("It is 4.", reasoning="2 and 2")
    server = start(stream=stream)
    reply = server.ask("hello")
    assert reply["choices"][0]["message"]["content"] == "It is 4."
    assert reply["choices"][0]["message"]["reasoning_content"] == "2 and 2"
    assert reply["usage"]["completion_tokens"] == (3 if upstream.kind == "ollama" else 7)
    assert streamed(server).choices[0].message.reasoning_content == "2 and 2"
    assert upstream.chats[0]["stream"] is stream


@pytest.mark.parametrize("stream", [True, False])
def test_a_clients_tools_make_the_round_trip(start, upstream, stream):
    upstream.script(Reply("", calls=[("add", {"a": 1}), ("add", {})]), "Both are done.")
    server = start(stream=stream)
    first = streamed(server, tools=[ADD]).choices[0]
    calls = first.message.tool_calls
    assert first.finish_reason == "tool_calls"
    assert [json.loads(call.function.arguments) for call in calls] == [{"a": 1}, {}]
    results = [
        {"role": "tool", "tool_call_id": call.id, "content": f"result {n}"} for n, call in enumerate(calls)
    ]
    second = streamed(server, tools=[ADD], messages=[*HELLO, first.message.model_dump(), *results])
    assert second.choices[0].message.content == "Both are done."
    sent = json.dumps(upstream.chats[1])
    assert all(sent.count(f'"{call.id}"') == 2 for call in calls)
    assert '"result 0"' in sent and '"result 1"' in sent


def test_an_image_is_sent_in_the_providers_form(start, upstream):
    picture = {"type": "image_url", "image_url": {"url": "data:image/png;base64,aGk="}}
    start().ask([{"role": "user", "content": [{"type": "text", "text": "What is this?"}, picture]}])
    text = {"type": "text", "text": "What is this?"}
    source = {"type": "base64", "media_type": "image/png", "data": "aGk="}
    expected = {
        "ollama": {"content": "What is this?", "images": ["aGk="]},
        "openai": {"content": [text, picture]},
        "anthropic": {"content": [text, {"type": "image", "source": source}]},
    }
    if isinstance(upstream, ResponsesStandIn):
        shown = {"type": "input_image", "image_url": "data:image/png;base64,aGk=", "detail": "auto"}
        assert upstream.chats[0]["input"][-1]["content"] == [{**text, "type": "input_text"}, shown]
    else:
        assert upstream.chats[0]["messages"][-1] == {"role": "user", **expected[upstream.kind]}


def test_the_length_limit_shows(start, upstream):
    upstream.script(Reply("It goes on and", finish="length"))
    assert start().ask("hello")["choices"][0]["finish_reason"] == "length"


@pytest.mark.parametrize(
    "fault", [{"ending": "silent"}, {"ending": "reset"}, {"ending": "garbage"}, {"error": "out of memory"}]
)
def test_a_broken_stream_never_looks_complete_and_is_not_repeated(start, upstream, fault):
    upstream.default = Reply("Half an", **fault)
    server, text = start(), ""
    with pytest.raises(openai.APIError):
        for chunk in server.openai.chat.completions.create(model="up/test", messages=HELLO, stream=True):
            assert chunk.choices[0].finish_reason is None
            text += chunk.choices[0].delta.content
    assert (text, len(upstream.chats)) == ("Half an", 1)
    assert server.chat("hello").status_code == 502


def test_what_may_pass_is_retried_before_the_first_token(start, upstream):
    upstream.script(
        Reply(status=429, error="slow down", headers={"retry-after": "0"}),
        Reply("", error="overloaded"),
        "Third time.",
    )
    assert start().ask("hello")["choices"][0]["message"]["content"] == "Third time."


@pytest.mark.parametrize(
    ("status", "shown", "tries"), [(400, 400, 1), (401, 502, 1), (404, 404, 1), (429, 429, 3), (503, 502, 3)]
)
def test_a_lasting_failure_is_reported_without_the_key(start, upstream, caplog, status, shown, tries):
    caplog.set_level(logging.DEBUG, "agent_smith")
    upstream.default = Reply(status=status, error=f"no luck with {KEY}", headers={"retry-after-ms": "1"})
    server = start()
    response = server.chat("hello", stream=True)
    assert (response.status_code, len(upstream.chats)) == (shown, tries)
    assert KEY in " ".join(upstream.headers[0].values())
    assert KEY[:10] not in response.text + caplog.text + server.http.get("/api/providers").text


@pytest.mark.parametrize("stream", [True, False])
@pytest.mark.parametrize(
    "reply", [Reply(delay=600), Reply("word " * 5000, gap=0.05)], ids=["silent", "talking"]
)
def test_a_client_that_leaves_cancels_the_model(start, upstream, stream, reply):
    upstream.default = reply
    server = start()
    server.http.get("/v1/models/up/test")
    body = json.dumps({"messages": HELLO, "stream": stream})
    with closing(HTTPConnection(server.url.removeprefix("http://"))) as client:
        client.request("POST", "/v1/chat/completions", body, {"content-type": "application/json"})
        eventually(lambda: upstream.chats)
    eventually(lambda: upstream.cancelled == 1)


@pytest.mark.parametrize(
    ("pieces", "reasoning", "text"),
    [
        (["<thi", "nk>plan</th", "ink>\n\nAnswer"], "plan", "Answer"),
        (["plan</th", "ink>Answer"], "plan", "Answer"),
        (["```\n<think>x</think>\n```"], None, "```\n<think>x</think>\n```"),
        (['{"tag": "</think>"}'], None, '{"tag": "</think>"}'),
        (["It ends with the tag </think> and answers."], None, "It ends with the tag </think> and answers."),
        (["<", "div>"], None, "<div>"),
    ],
)
def test_think_tags_become_reasoning(start, upstream, pieces, reasoning, text):
    upstream.script(Reply(pieces, gap=0.01))
    message = start().ask("hello")["choices"][0]["message"]
    assert (message.get("reasoning_content"), message["content"]) == (reasoning, text)


@pytest.mark.parametrize("stall", [{"delay": 3600}, {"gap": 3600}], ids=["before", "midway"])
@pytest.mark.parametrize("stream", [True, False])
def test_a_stalled_answer_ends_in_an_error_and_is_not_repeated(start, upstream, monkeypatch, stall, stream):
    server = start(stream=stream)
    server.ask("hello")
    monkeypatch.setattr(endpoint, "ANSWER_TIMEOUT", aiohttp.ClientTimeout(sock_read=1))
    upstream.script(Reply(**stall))
    with pytest.raises(openai.APIError, match="does not answer"):
        streamed(server)
    eventually(lambda: upstream.cancelled == 1)
    assert len(upstream.chats) == 2


def test_a_stalled_model_list_is_marked_and_holds_up_no_other_provider(start, upstream, monkeypatch):
    monkeypatch.setattr(endpoint, "LOOKUP_TIMEOUT", aiohttp.ClientTimeout(total=0.3))
    upstream.hanging = True
    server = start()
    assert server.ask("hello", model="builtin/quote")["model"] == "builtin/quote"

    def state():
        return next(
            row for row in server.http.get("/api/providers").json()["providers"] if row["name"] == "up"
        )

    eventually(lambda: state()["state"] == "unreachable")
    assert "does not answer" in state()["error"]
