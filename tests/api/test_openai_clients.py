"""The official SDKs, unchanged."""

import json
import shutil
import subprocess
from pathlib import Path

import openai
import pytest
from pydantic import BaseModel

from tests.support.ollama import Reply, word_vector
from tests.support.product import frames

MODEL = "ollama/handy:latest"
HELLO = [{"role": "user", "content": "hello"}]
ADD = {"type": "function", "function": {"name": "add", "parameters": {"type": "object"}}}


@pytest.fixture
def server(serve, ollama):
    ollama.install("handy:latest", "tools", "vision")
    ollama.install("vectors:latest", "embedding")
    return serve({"server": {"heartbeat_seconds": 0.1}})


def test_a_completion_has_text_usage_and_grounding(server):
    reply = server.openai.chat.completions.create(model=MODEL, messages=HELLO)
    assert (reply.model, reply.choices[0].finish_reason) == (MODEL, "stop")
    assert reply.choices[0].message.content == "Hello from the model."
    assert reply.usage.total_tokens == reply.usage.prompt_tokens + 4
    assert reply.grounding == {"confidence": None, "sources": [], "web": {"status": "off", "query": None}}


def test_a_stream_has_one_id_one_role_a_finish_reason_and_an_end(server):
    response = server.chat("hello", stream=True)
    chunks = frames(response)
    deltas = [chunk["choices"][0]["delta"] for chunk in chunks]
    assert len({chunk["id"] for chunk in chunks}) == 1
    assert ["role" in delta for delta in deltas] == [True] + [False] * (len(deltas) - 1)
    assert "grounding" in chunks[0]
    assert "".join(delta.get("content", "") for delta in deltas) == "Hello from the model."
    assert chunks[-1]["choices"][0]["finish_reason"] == "stop"
    assert response.text.endswith("data: [DONE]\n\n")


def test_the_stream_helper_gets_text_and_usage(server, ollama):
    ollama.script(Reply(['Quotes "", a backslash \\', " and\n日本語 🙂"]))
    usage = {"include_usage": True}
    with server.openai.chat.completions.stream(model=MODEL, messages=HELLO, stream_options=usage) as stream:
        final = stream.get_final_completion()
    assert final.choices[0].message.content == 'Quotes "", a backslash \\ and\n日本語 🙂'
    assert final.usage.completion_tokens == 2


def test_parameters_and_system_text_reach_the_model(server, ollama):
    parts = [{"type": "text", "text": "hello"}, {"type": "text", "text": "there"}]
    messages = [{"role": "developer", "content": "Speak French."}, {"role": "user", "content": parts}]
    server.openai.chat.completions.create(
        model=MODEL, messages=messages, temperature=0, max_tokens=9, stop="END", seed=4
    )
    sent = ollama.chats[0]
    assert sent["options"] == {
        "num_ctx": 8192,
        "temperature": 0,
        "num_predict": 9,
        "stop": ["END"],
        "seed": 4,
    }
    assert [message["role"] for message in sent["messages"]] == ["system", "user"]
    assert sent["messages"][0]["content"].endswith("\n\nSpeak French.")
    assert sent["messages"][1]["content"].endswith("hello\nthere")


def test_structured_output_passes_through(server, ollama):
    class City(BaseModel):
        name: str

    ollama.script('{"name": "Lima"}')
    asked = [{"role": "user", "content": "What is the capital of Peru?"}]
    reply = server.openai.chat.completions.parse(model=MODEL, messages=asked, response_format=City)
    assert reply.choices[0].message.parsed == City(name="Lima")
    assert ollama.chats[0]["format"]["required"] == ["name"]
    assert ollama.chats[0]["messages"] == asked


def test_references_in_a_tool_schema_are_written_out_for_ollama(server, ollama):
    node = {"type": "object", "properties": {"next": {"$ref": "#/$defs/Node"}}}
    schema = {"type": "object", "properties": {"head": {"$ref": "#/$defs/Node"}}, "$defs": {"Node": node}}
    server.ask(
        "hello", model=MODEL, tools=[{"type": "function", "function": {"name": "f", "parameters": schema}}]
    )
    assert ollama.chats[0]["tools"][0]["function"]["parameters"] == {
        "type": "object",
        "properties": {"head": {"type": "object", "properties": {"next": {"type": "object"}}}},
    }


def image(url):
    return [{"role": "user", "content": [{"type": "image_url", "image_url": {"url": url}}]}]


@pytest.mark.parametrize(
    ("fields", "param"),
    [
        ({"n": 2}, "n"),
        ({"logprobs": True}, "logprobs"),
        ({"functions": [{"name": "f"}]}, "functions"),
        ({"tools": [ADD], "model": "small"}, "tools"),
        ({"tool_choice": "required"}, "tool_choice"),
        ({"temperature": 3}, "temperature"),
        ({"messages": []}, "messages"),
        ({"messages": [{"role": "user", "content": " "}]}, "messages.0"),
        ({"messages": [{"role": "system", "content": "x"}]}, "messages"),
        ({"messages": [*HELLO, {"role": "tool", "tool_call_id": "x", "content": "1"}]}, "messages.1"),
        ({"messages": image("http://127.0.0.1:1/cat.png")}, "messages.0"),
        ({"messages": image("data:image/png;base64,AAAA"), "model": "small"}, "messages"),
        ({"model": "vectors"}, "model"),
    ],
)
@pytest.mark.parametrize("stream", [False, True])
def test_what_cannot_be_honoured_is_refused_by_name(serve, ollama, fields, param, stream):
    ollama.install("handy:latest", "tools", "vision")
    ollama.install("vectors:latest", "embedding")
    body = {"model": MODEL, "messages": HELLO, "stream": stream, **fields}
    response = serve().http.post("/v1/chat/completions", json=body)
    assert (response.status_code, response.json()["error"]["param"]) == (400, param)
    assert not ollama.chats


def test_a_hint_that_is_left_out_is_named(server):
    notices = server.ask("hello", logit_bias={"1": 5}, n=1, user="u")["notices"]
    assert [notice["message"].split()[0] for notice in notices] == ["`logit_bias`"]


@pytest.mark.parametrize(
    "body", [b"{", b"[]", b"\xff", b'{"messages":[{"role":"user","content":"\\ud800"}]}']
)
def test_a_malformed_body_gets_the_error_envelope(server, body):
    response = server.http.post(
        "/v1/chat/completions", content=body, headers={"content-type": "application/json"}
    )
    assert response.status_code == 400
    assert response.json()["error"].keys() == {"message", "type", "param", "code"}


def test_heartbeats_fill_a_silence_and_the_sdk_ignores_them(server, ollama):
    ollama.default = Reply("late", delay=0.5)
    assert server.chat("hello", stream=True).text.startswith(": heartbeat\n\n")
    stream = server.openai.chat.completions.create(model=MODEL, messages=HELLO, stream=True)
    assert "".join(chunk.choices[0].delta.content or "" for chunk in stream) == "late"


@pytest.mark.parametrize("encoding", [openai.omit, "float"])
def test_embeddings_come_back_in_order(server, encoding):
    reply = server.openai.embeddings.create(
        model="ollama/vectors", input=["a b", "c"], encoding_format=encoding
    )
    assert [row.embedding for row in reply.data] == [
        pytest.approx(word_vector(text)) for text in ("a b", "c")
    ]


def test_the_node_sdk(server, ollama):
    ollama.script(
        "one", "two words", "three more words", Reply("", calls=[("add", {"a": 1})]), Reply(ending="silent")
    )
    script = Path(__file__).parents[1] / "node" / "client.js"
    done = subprocess.run(
        [shutil.which("node"), script, f"{server.url}/v1"], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == {
        "whole": "one",
        "loop": "two words",
        "helper": "three more words",
        "tokens": 3,
        "call": '{"a":1}',
        "vector": pytest.approx(word_vector("a b")),
        "broken": "ollama stopped before the answer was complete.",
    }


@pytest.mark.parametrize(
    ("fields", "param"),
    [
        ({"stop": 5}, "stop"),
        ({"messages": [{"role": "user", "content": 5}]}, "messages.0.content"),
        (
            {"tools": [{"type": "function", "function": {"name": "f", "parameters": {"maximum": 2**64}}}]},
            "tools.0.function.parameters",
        ),
    ],
)
def test_a_field_of_the_wrong_kind_is_named_as_it_was_sent(server, fields, param):
    response = server.chat("hello", **fields)
    assert (response.status_code, response.json()["error"]["param"]) == (400, param)
