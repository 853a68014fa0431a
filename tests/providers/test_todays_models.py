"""What current models and their servers do that small test models do not."""

import json

import pytest

from agent_smith import AgentSmith
from tests.support.loopback import eventually
from tests.support.ollama import Reply
from tests.support.page_client import Chat, text_of
from tests.support.product import frames
from tests.support.signing_server import SigningStandIn

HELLO = [{"role": "user", "content": "hello"}]
CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
WEATHER, WIND = (
    {"type": "function", "function": {"name": n, "parameters": CITY}} for n in ("weather", "wind")
)
READ = ("file_read", {"path": "backups.md"})


def message_of(reply):
    return reply["choices"][0]["message"]


def notices_of(reply):
    return " ".join(notice["message"] for notice in reply["notices"])


def with_results(messages, reply):
    """As most clients do it: with OpenAI's own fields only."""
    calls = message_of(reply)["tool_calls"]
    results = [{"role": "tool", "tool_call_id": call["id"], "content": "Snow"} for call in calls]
    return [*messages, {"role": "assistant", "tool_calls": calls}, *results]


@pytest.fixture
def lab(serve, handbook):
    def start(server, **settings):
        provider = {"kind": "openai", "base_url": server.base_url, **settings}
        tools = {"workspace": str(handbook)}
        return serve({"default_provider": "lab", "providers": {"lab": provider}, "tools": tools})

    return start


def test_sharing_ollama_with_another_client_does_not_reload_the_model(serve, ollama):
    server, other = serve(), {"model": "small:latest", "messages": HELLO, "options": {"num_ctx": 8192}}
    for _ in range(2):
        server.ask("hello")
        server.http.post(f"{ollama.url}/api/chat", json=other).raise_for_status()
    assert ollama.reloads == 0


@pytest.mark.parametrize(
    ("modelfile", "fields", "most"),
    [("", {}, 1500), ("", {"max_tokens": 9000}, 1500), ("top_k    4\nnum_predict    150", {}, 150)],
)
def test_an_answer_stops_before_it_pushes_the_prompt_out_of_the_window(
    serve, ollama, modelfile, fields, most
):
    ollama.install("small:latest", window=2048, shown={"parameters": modelfile})
    serve().ask("word " * 440, **fields)
    assert most * 0.8 < ollama.chats[0]["options"]["num_predict"] <= most


@pytest.mark.parametrize(
    "shown",
    [
        {"template": "{{ if and $.IsThinkSet .Thinking }}<think>{{ .Thinking }}</think>{{ end }}<think>\n"},
        {"template": "{{ message.thinking }}{% if add_generation_prompt %}<think>\n{% endif %}"},
        {"template": "{{ .Prompt }}", "modelfile": "FROM x\nPARSER qwen3-vl-thinking\n"},
        {"model_info": {"general.finetune": "Thinking"}},
    ],
)
def test_a_model_that_always_thinks_has_its_thoughts_kept_apart_in_a_stream(serve, ollama, shown):
    ollama.install("deep:latest", "thinking", shown=shown)
    ollama.default = Reply("Four.", reasoning="Two and two.", always_thinks=True)
    deltas = [c["choices"][0]["delta"] for c in frames(serve().chat("2+2", model="deep", stream=True))]
    assert "".join(delta.get("content", "") for delta in deltas) == "Four."
    assert "".join(delta.get("reasoning_content", "") for delta in deltas) == "Two and two."


def test_one_that_nothing_marks_as_such_is_known_after_its_first_answer(serve, ollama):
    ollama.install("deep:latest", "thinking")
    ollama.default = Reply("Four.", reasoning="Two and two.", always_thinks=True)
    server = serve()
    assert [message_of(server.ask("2+2", model="deep"))["content"] for _ in range(2)] == ["Four."] * 2
    assert [chat["think"] for chat in ollama.chats] == [False, True]


@pytest.mark.parametrize(
    ("shown", "think"),
    [
        ({"template": "<think>{{ if not $.Think }}</think>{{ end }}"}, False),
        ({"template": "<think>{% if enable_thinking is false %}</think>{% endif %}"}, False),
        ({"model_info": {"general.architecture": "gptoss"}}, "low"),
    ],
)
def test_thinking_is_switched_off_as_far_as_the_model_allows(serve, ollama, shown, think):
    ollama.install("deep:latest", "thinking", shown=shown)
    serve().ask("hello", model="deep")
    assert ollama.chats[0]["think"] == think


@pytest.mark.parametrize("capabilities", [(), ("tools",)])
def test_a_forced_call_is_held_to_a_schema(serve, ollama, capabilities):
    ollama.install("small:latest", *capabilities)
    ollama.default = Reply('{"name": "wind", "arguments": {"city": "Oslo"}}')
    server = serve()
    for choice in (WIND, "required"):
        reply = server.ask("hello", tools=[WEATHER, WIND], tool_choice=choice)
        (call,) = message_of(reply)["tool_calls"]
        assert call["function"] == {"name": "wind", "arguments": '{"city":"Oslo"}'}
        assert (reply["choices"][0]["finish_reason"], message_of(reply)["content"]) == ("tool_calls", None)
    one, either = (chat["format"] for chat in ollama.chats)
    assert one["properties"] == {"name": {"const": "wind"}, "arguments": CITY}
    assert [call["properties"]["name"]["const"] for call in either["anyOf"]] == ["weather", "wind"]
    assert '"wind"' in ollama.chats[0]["messages"][0]["content"]


def test_a_forced_call_that_is_cut_off_or_not_made_is_no_call(serve, ollama):
    ollama.script(Reply('{"name": "wind", "argu', finish="length"), "I would rather not.")
    server, forced = serve(), {"tools": [WIND], "tool_choice": "required"}
    cut = server.ask("hello", **forced)
    assert (cut["choices"][0]["finish_reason"], "tool_calls" in message_of(cut)) == ("length", False)
    assert server.chat("hello", **forced).json()["error"]["code"] == "no_tool_call"


def test_a_call_of_a_clients_tool_that_is_written_as_text_is_a_call(serve, ollama):
    ollama.install("small:latest", "tools")
    server, call = serve(), '{"name": "wind", "arguments": {"city": "Oslo"}}'
    for text in (call, f"```json\n{call}\n```", f'{{"type": "function", "function": {call}}}'):
        ollama.script(text)
        (choice,) = server.ask("hello", tools=[WIND])["choices"]
        assert (choice["finish_reason"], choice["message"]["content"]) == ("tool_calls", None)
        assert choice["message"]["tool_calls"][0]["function"]["arguments"] == '{"city":"Oslo"}'
    for text, fields in [
        (f"You could send {call}", {}),
        (call.replace("wind", "rain"), {}),
        (call.replace("city", "town"), {}),
        (call, {"tool_choice": "none"}),
        (call, {"response_format": {"type": "json_object"}}),
    ]:
        ollama.script(text)
        assert message_of(server.ask("hello", tools=[WIND], **fields))["content"] == text


def refusing_tools_while_reasoning(takes_none):
    def reply(body):
        effort = body.get("reasoning_effort")
        if effort == "none" and not takes_none:
            return Reply(status=400, error="'reasoning_effort' does not support 'none' with this model.")
        if "tools" in body and effort != "none":
            return Reply(status=400, error="Function tools with reasoning_effort are not supported for it.")
        return "Hello."

    return reply


def test_a_model_that_takes_no_tools_on_this_api_answers_without_ours(lab, openai_server):
    openai_server.default = refusing_tools_while_reasoning(takes_none=False)
    server = lab(openai_server, think="high")
    assert "cannot use tools" in notices_of(server.ask("hello"))
    del openai_server.chats[:]
    assert message_of(server.ask("hello"))["content"] == "Hello."
    assert [(chat["reasoning_effort"], "tools" in chat) for chat in openai_server.chats] == [("high", False)]
    assert "responses_api" in server.chat("hello", tools=[WIND]).json()["error"]["message"]


def test_thinking_that_gives_way_to_tools_is_told_of(lab, openai_server):
    openai_server.default = refusing_tools_while_reasoning(takes_none=True)
    server = lab(openai_server, think="high")
    assert all("was sent as none" in notices_of(server.ask("hello")) for _ in range(2))


def test_a_clients_none_is_passed_on_and_its_refusal_costs_no_other_level(lab, openai_server):
    server, plain = lab(openai_server), {"response_format": {"type": "json_object"}}
    server.ask("hello", reasoning_effort="none", **plain)
    assert openai_server.chats[-1]["reasoning_effort"] == "none"
    openai_server.default = refusing_tools_while_reasoning(takes_none=False)
    assert "`reasoning_effort` was left out" in notices_of(
        server.ask("hello", reasoning_effort="none", **plain)
    )
    assert server.ask("hello", reasoning_effort="high", **plain)["notices"] == []
    assert openai_server.chats[-1]["reasoning_effort"] == "high"


@pytest.mark.parametrize("kind", ["ollama", "openai", "anthropic"])
def test_any_provider_that_refuses_our_tools_still_answers(request, config_file, ollama, handbook, kind):
    ollama.install("test:latest", "tools")
    upstream = ollama if kind == "ollama" else request.getfixturevalue(f"{kind}_server")
    refusal = Reply(status=400, error="tools.0.input_schema: JSON schema is invalid")
    upstream.default = lambda body: refusal if "tools" in body else "Hello."
    up = {"kind": kind, "base_url": getattr(upstream, "base_url", upstream.url), "api_key": "key"}
    with AgentSmith(config_file({"providers": {"up": up}, "tools": {"workspace": str(handbook)}})) as smith:
        answers = [smith.ask("hello", model="up/test") for _ in range(2)]
    assert [(answer.text, answer.receipt.tools) for answer in answers] == [("Hello.", ())] * 2
    assert ["tools" in chat for chat in upstream.chats] == [True, False, False]


def test_a_call_that_ollama_cannot_parse_costs_only_that_turn_its_tools(serve, ollama, handbook):
    ollama.install("small:latest", "tools")
    ollama.script(Reply(status=500, error="error parsing tool call: raw='{', err=unexpected end"))
    server = serve({"tools": {"workspace": str(handbook)}})
    assert [len(server.ask("hello")["notices"]) for _ in range(2)] == [1, 0]
    assert ["tools" in chat for chat in ollama.chats] == [True, False, True]


@pytest.mark.parametrize("vendor", ["gemini", "openrouter", "deepseek", "groq"])
def test_reasoning_goes_back_with_the_results_of_our_tools_and_of_a_clients(lab, vendor):
    with SigningStandIn(vendor) as upstream:
        server = lab(upstream)
        upstream.script(Reply("", reasoning="First look.", calls=[READ, READ]), "Read.", "Welcome.")
        chat = Chat(server)
        answer = chat.ask("Read backups.md")
        assert (text_of(answer), [p["type"] for p in answer["parts"]].count("tool_result")) == ("Read.", 2)
        assert ("First look." in upstream.returned()) == (vendor != "groq")
        assert text_of(chat.ask("Thanks")) == "Welcome."

        upstream.script(Reply("", reasoning="Ask outside.", calls=[("wind", {"city": "Oslo"})]), "Calm.")
        messages = with_results(HELLO, server.ask(HELLO, tools=[WIND]))
        assert message_of(server.ask(messages, tools=[WIND]))["content"] == "Calm."
        assert ("Ask outside." in upstream.returned()) == (vendor != "groq")


@pytest.mark.parametrize("vendor", ["gemini", "deepseek"])
def test_another_profile_gets_none_of_that_reasoning_and_is_still_answered(lab, vendor):
    with SigningStandIn(vendor) as upstream:
        server = lab(upstream)
        upstream.script(Reply("", reasoning="Private.", calls=[("wind", {"city": "Oslo"})]))
        messages = with_results(HELLO, server.ask(HELLO, tools=[WIND]))
        server.ask(messages, tools=[WIND], profile_id="other")
        assert "Private." not in upstream.returned()


@pytest.fixture
def claude(serve, anthropic_server):
    provider = {"base_url": anthropic_server.url, "api_key": "key", "model": "claude-test"}
    return serve({"default_provider": "anthropic", "providers": {"anthropic": provider}})


def test_anthropics_signed_thinking_goes_back_until_the_client_changes_the_prompt(claude, anthropic_server):
    anthropic_server.script(Reply("", reasoning="Hm.", calls=[("wind", {"city": "Oslo"})]))
    messages = with_results(HELLO, claude.ask(HELLO, tools=[WIND]))
    for tools in ([WIND], [WIND, WEATHER]):
        claude.ask(messages, tools=tools)
    assert ["signature" in json.dumps(chat) for chat in anthropic_server.chats] == [False, True, False]


def test_an_ordinary_schema_is_rewritten_for_anthropic(claude, anthropic_server):
    pet = {"type": "object", "properties": {"minimum": {"type": "string", "format": "date"}}}
    fields = {
        "age": {"type": "integer", "minimum": 0, "description": "Years."},
        "pets": {"type": "array", "minItems": 2, "items": {"oneOf": [{"$ref": "#/$defs/Pet"}, {"const": 0}]}},
    }
    schema = {"type": "object", "properties": fields, "required": ["age"], "$defs": {"Pet": pet}}
    reply = claude.ask("hello", response_format={"type": "json_schema", "json_schema": {"schema": schema}})
    sent = anthropic_server.chats[0]["output_config"]["format"]["schema"]
    assert sent["properties"]["age"] == {"type": "integer", "description": 'Years.\n\n{"minimum":0}'}
    assert sent["properties"]["pets"]["items"] == {"anyOf": [{"$ref": "#/$defs/Pet"}, {"const": 0}]}
    assert (sent["required"], sent["$defs"]) == (["age"], {"Pet": {**pet, "additionalProperties": False}})
    assert "`minItems`, `minimum`" in notices_of(reply)


@pytest.mark.real_deadlines
@pytest.mark.parametrize(
    ("path", "body"), [("/v1/chat/completions", {"messages": HELLO}), ("/v1/responses", {"input": "hello"})]
)
def test_an_answer_that_is_not_streamed_keeps_its_connection_busy(serve, ollama, path, body):
    server = serve({"server": {"heartbeat_seconds": 0.05}})
    ollama.default = Reply(delay=3600)
    with server.http.stream("POST", path, json=body) as response:
        pieces = response.iter_raw()
        assert not (next(pieces) + next(pieces)).strip()
        eventually(lambda: ollama.chats)
    eventually(lambda: ollama.cancelled)
    ollama.script(Reply("Late.", delay=0.3), Reply(delay=0.3, status=400, error="out of memory"))
    assert "Late." in json.dumps(server.http.post(path, json=body).json())
    assert "out of memory" in server.http.post(path, json=body).json()["error"]["message"]
