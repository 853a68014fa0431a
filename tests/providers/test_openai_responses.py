"""OpenAI's own models, on its Responses API."""

import openai
import pytest

from tests.support.ollama import Reply
from tests.support.openai_responses import ResponsesStandIn
from tests.support.page_client import Chat, text_of

ADD = {"type": "function", "function": {"name": "add"}}


@pytest.fixture
def upstream():
    with ResponsesStandIn() as server:
        yield server


@pytest.fixture
def server(serve, upstream, handbook):
    provider = {"base_url": upstream.base_url, "responses_api": True, "model": "gpt-test"}
    tools = {"workspace": str(handbook)}
    return serve({"default_provider": "openai", "providers": {"openai": provider}, "tools": tools})


def codes(reply):
    return [notice["message"].split()[0] for notice in reply["notices"]]


def test_only_openai_itself_gets_it_by_default(serve, upstream):
    vendor = {"api_key": "key", "model": "gpt-test"}  # never asked
    lab = {"kind": "openai", "base_url": upstream.base_url}
    server = serve({"offline": True, "providers": {"openai": vendor, "lab": lab}})
    server.ask("hello", model="lab")
    assert "messages" in upstream.chats[0]
    assert type(server.app.catalogue.listings["openai"].provider).__name__ == "OpenAIResponses"


def test_openais_own_sdk_reads_the_stand_in(upstream):
    upstream.script(Reply("Adding.", reasoning="hm", calls=[("add", {"a": 1})]))
    with (
        openai.OpenAI(base_url=upstream.base_url, api_key="key") as client,
        client.responses.stream(model="gpt-test", input=[{"role": "user", "content": "hello"}]) as stream,
    ):
        thought, said, call = stream.get_final_response().output
    assert (thought.summary[0].text, said.content[0].text, call.arguments) == ("hm", "Adding.", '{"a": 1}')


def test_reasoning_is_carried_across_tool_calls_and_nothing_is_stored(server, upstream):
    read = ("file_read", {"path": "backups.md"})
    upstream.script(*(Reply("", reasoning=thought, calls=[read]) for thought in ("One.", "Two.")), "Done.")
    chat = Chat(server, thinking="high")
    assert text_of(chat.ask("Read backups.md")) == "Done."
    kinds = [item.get("encrypted_content") or item.get("type") for item in upstream.chats[-1]["input"]]
    step = ["function_call", "function_call_output"]
    assert kinds == [None, "sealed:One.", *step, "sealed:Two.", *step]
    assert text_of(chat.ask("Thanks")) == "Hello from the model."
    assert {(sent["store"], sent["reasoning"]["effort"]) for sent in upstream.chats} == {(False, "high")}


def test_it_is_carried_across_a_clients_calls_too(server, upstream):
    upstream.script(Reply("", reasoning="Hm.", calls=[("add", {}), ("add", {})]))
    tools = [{"type": "function", "name": "add"}]
    call = server.openai.responses.create(input="hello", tools=tools).output[1]
    result = {"type": "function_call_output", "call_id": call.call_id, "output": "3"}
    server.openai.responses.create(input=[{"role": "user", "content": "hello"}, call, result], tools=tools)
    assert upstream.chats[-1]["input"][1]["encrypted_content"] == "sealed:Hm."


def test_the_options_are_spelled_its_way(server, upstream):
    wanted = {"name": "sum", "schema": {"type": "object"}, "strict": True}
    reply = server.ask(
        [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "hello"}],
        tools=[ADD],
        tool_choice=ADD,
        max_tokens=99,
        temperature=0.5,
        seed=1,
        response_format={"type": "json_schema", "json_schema": wanted},
    )
    sent = upstream.chats[0]
    assert (sent["instructions"], sent["max_output_tokens"], sent["temperature"]) == ("Be brief.", 99, 0.5)
    assert sent["text"] == {"format": {"type": "json_schema", **wanted}}
    assert (sent["tool_choice"], sent["tools"][0]["strict"]) == ({"type": "function", "name": "add"}, False)
    assert (codes(reply), reply["usage"]["prompt_tokens_details"]["cached_tokens"]) == (["`seed`"], 10)


@pytest.mark.parametrize(
    ("efforts", "asked", "sent", "told"),
    [
        ((), "high", None, True),
        (("low", "high"), "none", None, True),
        (("low", "high"), "max", {"effort": "high"}, True),
        (("low", "high"), "low", {"effort": "low"}, False),
    ],
)
def test_what_a_model_or_an_account_lacks_is_left_out(server, upstream, efforts, asked, sent, told):
    upstream.efforts, upstream.verified = efforts, False
    assert codes(server.ask("hello", reasoning_effort=asked)) == ["`reasoning_effort`"] * told
    assert (upstream.chats[0].get("reasoning"), "tools" in upstream.chats[0]) == (sent, True)


def test_what_only_chat_completions_can_do_goes_there(server, upstream):
    server.ask("hello", stop="END")
    server.ask("hello", max_tokens=1)
    upstream.script(Reply(status=400, error="The model 'gpt-test' is not supported with the Responses API."))
    server.ask("hello")
    assert ["messages" in chat for chat in upstream.chats] == [True, True, False, True]
