"""What each service needs that the others do not."""

import json

import anthropic
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_smith import AgentSmith
from agent_smith.messages import Reasoning, Text
from agent_smith.providers.think_tags import ThinkTags
from tests.support.ollama import Reply

ADD = {"type": "function", "function": {"name": "add"}}


@pytest.mark.parametrize(
    ("configured", "loaded", "trained", "window"),
    [
        (16_384, 4096, 131_072, 16_384),
        (None, 4096, 131_072, 4096),
        (None, None, 131_072, 8192),
        (None, None, 2048, 2048),
        (16_384, None, 2048, 2048),
    ],
)
def test_ollamas_window_is_the_same_on_every_call(serve, ollama, configured, loaded, trained, window):
    ollama.install("small:latest", window=trained)
    ollama.loaded = {"small:latest": loaded} if loaded else {}
    server = serve({"providers": {"ollama": {"context_length": configured}}})
    server.ask("hello")
    ollama.loaded = {"small:latest": 1024}
    server.app.catalogue.listings["ollama"].expire()
    server.http.get("/v1/models")
    server.ask("hello again")
    calls = ollama.chats + ollama.read_aheads
    assert {(c["options"]["num_ctx"], c["keep_alive"], c["truncate"], "shift" in c) for c in calls} == {
        (window, "30m", False, False)
    }


def test_ollama_thinks_only_when_asked_and_able(serve, ollama):
    ollama.install("deep:latest", "thinking")
    server = serve()
    server.ask("hello", model="deep")
    server.ask("hello", model="deep", reasoning_effort="high")
    notices = server.ask("hello", model="small", reasoning_effort="high")["notices"]
    assert [chat["think"] for chat in ollama.chats] == [False, "high", False]
    assert "thinking is off" in notices[0]["message"]


@pytest.fixture
def lab(serve, openai_server):
    return serve(
        {
            "default_provider": "lab",
            "providers": {"lab": {"kind": "openai", "base_url": openai_server.base_url}},
        }
    )


def test_a_rejected_hint_is_left_out_and_the_reply_says_so(lab, openai_server):
    refusal = {"message": "Unsupported value: only the default is supported.", "param": "temperature"}
    openai_server.script(Reply(status=400, error=refusal))
    for _ in range(2):
        assert (
            "`temperature` was left out" in lab.ask("hello", temperature=0.2, seed=1)["notices"][0]["message"]
        )
    assert [("temperature" in chat, chat["seed"]) for chat in openai_server.chats] == [
        (True, 1),
        (False, 1),
        (False, 1),
    ]


def test_a_reasoning_model_gets_its_own_spelling(lab, openai_server):
    openai_server.script(
        Reply(status=400, error="'max_tokens' is not supported. Use 'max_completion_tokens' instead."),
        Reply(status=400, error="Function tools with reasoning_effort are not supported for this model."),
    )
    lab.ask("hello", max_tokens=9, tools=[ADD])
    sent = openai_server.chats[-1]
    assert (sent["max_completion_tokens"], sent["reasoning_effort"], "max_tokens" in sent) == (
        9,
        "none",
        False,
    )


def test_an_empty_account_is_not_retried(lab, openai_server):
    openai_server.default = Reply(
        status=429, error={"message": "Check your plan.", "code": "insufficient_quota"}
    )
    assert lab.chat("hello").json()["error"]["code"] == "insufficient_quota"
    assert len(openai_server.chats) == 1


def test_the_other_name_for_reasoning_is_read(lab, openai_server):
    openai_server.reasoning_field = "reasoning"
    openai_server.script(Reply(reasoning="hm"))
    assert lab.ask("hello")["choices"][0]["message"]["reasoning_content"] == "hm"


def test_openais_key_is_not_sent_to_other_servers(serve, openai_server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-openai-only")
    serve({"providers": {"openai": {"base_url": openai_server.base_url}}}).ask(
        "hello", model="openai/gpt-test"
    )
    assert "authorization" not in openai_server.headers[0]


def test_a_redirect_is_not_followed(lab, openai_server, ollama):
    openai_server.script(Reply(status=307, error="moved", headers={"location": f"{ollama.url}/api/chat"}))
    assert lab.chat("hello").status_code == 502
    assert not ollama.chats


@pytest.fixture
def claude(serve, anthropic_server):
    provider = {"base_url": anthropic_server.url, "api_key": "key", "model": "claude-test"}
    return serve({"default_provider": "anthropic", "providers": {"anthropic": provider}})


def test_anthropic_caches_what_the_next_turn_will_repeat(claude, anthropic_server):
    turns = [("user", "one"), ("assistant", " "), ("user", "two"), ("assistant", "2"), ("user", "three")]
    reply = claude.ask([{"role": role, "content": text} for role, text in turns], temperature=0.5)
    sent = anthropic_server.chats[0]
    assert "cache_control" in sent["system"][0]
    assert ["cache_control" in message["content"][-1] for message in sent["messages"]] == [
        False,
        False,
        True,
        False,
    ]
    assert sent["thinking"] == {"type": "disabled"}
    assert (reply["usage"]["prompt_tokens"], reply["usage"]["prompt_tokens_details"]["cached_tokens"]) == (
        30,
        15,
    )
    assert "`temperature` was left out" in reply["notices"][0]["message"]


def test_every_page_of_anthropics_models_is_listed(claude):
    assert {"anthropic/claude-test", "anthropic/claude-other"} <= {
        model.id for model in claude.openai.models.list()
    }


def test_anthropics_own_sdk_reads_the_stand_in(anthropic_server):
    anthropic_server.script(Reply("Adding.", reasoning="hm", calls=[("add", {"a": 1})]))
    messages = [{"role": "user", "content": [{"type": "text", "text": "hello"}]}]
    with (
        anthropic.Anthropic(base_url=anthropic_server.url, api_key="key") as client,
        client.messages.stream(model="claude-test", max_tokens=9, messages=messages) as stream,
    ):
        thinking, text, call = stream.get_final_message().content
    assert (thinking.thinking, text.text, json.dumps(call.input)) == ("hm", "Adding.", '{"a": 1}')


def split(pieces):
    tags, parts = ThinkTags(), []
    for piece in pieces:
        parts += tags.feed(piece) if tags.watching else [Text(piece)]
    parts += tags.flush()
    return ["".join(part.text for part in parts if isinstance(part, kind)) for kind in (Reasoning, Text)]


@given(st.lists(st.sampled_from(["<think>", "</think>", "<", "</", "think", ">", " ", "\n", "a"])))
def test_think_tags_do_not_depend_on_where_the_stream_is_split(pieces):
    whole = "".join(pieces)
    assert split(pieces) == split(whole) == split([whole])


@pytest.mark.parametrize(
    ("status", "said"),
    [
        (400, "registry.ollama.ai/library/tiny:latest does not support tools"),
        (400, '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set'),
        (404, "No endpoints found that support tool use."),
        (500, "tools param requires --jinja flag"),
    ],
)
def test_a_compatible_server_without_tools_still_chats(serve, openai_server, handbook, status, said):
    openai_server.default = lambda body: Reply(status=status, error=said) if "tools" in body else "Hello."
    lab = {"kind": "openai", "base_url": openai_server.base_url}
    server = serve({"providers": {"lab": lab}, "tools": {"workspace": str(handbook)}})
    first = server.ask("hello", model="lab")
    assert first["choices"][0]["message"]["content"] == "Hello."
    assert [notice["code"] for notice in first["notices"]] == ["tools_unsupported"]
    server.ask("hello", model="lab")
    assert ["tools" in chat for chat in openai_server.chats] == [True, False, False]
    refused = server.chat("hello", model="lab", tools=[ADD])
    assert (refused.status_code, refused.json()["error"]["param"]) == (400, "tools")


def test_a_refusal_that_only_quotes_a_hint_does_not_lose_it_for_later(lab, openai_server):
    refusal = Reply(status=400, error="Bad role in {'temperature': 0.2, 'messages': []}")
    openai_server.script(refusal, refusal)
    assert lab.chat("hello", temperature=0.2).status_code == 400
    assert lab.ask("hello", temperature=0.2)["notices"] == []
    assert openai_server.chats[-1]["temperature"] == 0.2


def test_a_strict_tool_stays_strict(lab, openai_server):
    lab.ask("hello", tools=[ADD, {"type": "function", "function": {"name": "exact", "strict": True}}])
    assert [tool["function"].get("strict") for tool in openai_server.chats[-1]["tools"]] == [None, True]


def test_a_model_that_is_still_loading_is_listed(lab, openai_server):
    openai_server.models = [{"id": "gpt-test", "meta": None}]
    assert lab.ask("hello")["model"] == "lab/gpt-test"


def test_a_base_url_without_its_path_is_named(serve, openai_server):
    server = serve({"providers": {"lab": {"kind": "openai", "base_url": openai_server.url}}})
    assert "providers.lab.base_url" in server.chat("hello", model="lab/any").json()["error"]["message"]


def test_a_server_without_vision_refuses_a_picture_but_not_the_rest_of_its_conversation(lab, openai_server):
    refusal = Reply(status=500, error="image input is not supported - hint: you may need the mmproj")
    openai_server.default = lambda body: refusal if "image_url" in json.dumps(body) else "Hello."
    picture = {"role": "user", "content": [{"type": "image_url", "image_url": "data:image/png;base64,AAAA"}]}
    refused = lab.chat([picture])
    assert (refused.status_code, len(openai_server.chats)) == (400, 1)
    assert "cannot see images" in refused.json()["error"]["message"]
    lab.ask([picture, {"role": "user", "content": "hello"}])
    assert "An image that you cannot see" in openai_server.chats[-1]["messages"][1]["content"]


@pytest.mark.parametrize(("owner", "added"), [("llamacpp", {"schema": {"type": "object"}}), ("vllm", {})])
def test_llama_cpp_gets_the_schema_that_its_json_mode_needs(lab, openai_server, owner, added):
    openai_server.models = [{"id": "gpt-test", "owned_by": owner}]
    lab.ask("hello", response_format={"type": "json_object"})
    assert openai_server.chats[-1]["response_format"] == {"type": "json_object", **added}


def test_a_receipt_lists_no_tools_that_the_server_refused(config_file, openai_server, handbook):
    refusal = Reply(status=400, error="tiny does not support tools")
    openai_server.default = lambda body: refusal if "tools" in body else "Hello."
    lab = {"kind": "openai", "base_url": openai_server.base_url}
    with AgentSmith(config_file({"providers": {"lab": lab}, "tools": {"workspace": str(handbook)}})) as smith:
        assert [smith.ask("hello", model="lab").receipt.tools for _ in range(2)] == [(), ()]
    assert "tools" in openai_server.chats[0]
