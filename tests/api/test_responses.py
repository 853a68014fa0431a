"""`/v1/responses`, through the official SDK."""

import base64

import openai
import pytest
from openai.types.responses import Response, ResponseStreamEvent
from pydantic import BaseModel, TypeAdapter

from agent_smith import AgentSmith
from tests.support.loopback import eventually
from tests.support.ollama import Reply
from tests.support.product import frames
from tests.support.search_engine import SearchEngine
from tests.support.stores import sql, stored_bytes

MODEL = "ollama/handy:latest"
ADD = {"type": "function", "name": "add", "parameters": {"type": "object"}}
both_ways = pytest.mark.parametrize("stream", [False, True])


@pytest.fixture(autouse=True)
def handy(ollama):
    ollama.install("handy:latest", "tools", "vision", "thinking")


@pytest.fixture
def server(serve):
    return serve()


def create(server, stream=False, **fields):
    fields = {"model": MODEL, "input": "hello", **fields}
    if not stream:
        return server.openai.responses.create(**fields)
    with server.openai.responses.stream(**fields) as events:
        return events.get_final_response()


def sent(ollama):
    return [(message["role"], message["content"]) for message in ollama.chats[-1]["messages"][1:]]


def user(*parts):
    return [{"role": "user", "content": list(parts)}]


@both_ways
def test_a_response_has_text_usage_and_our_fields(server, ollama, stream):
    reply = create(server, stream, instructions="Speak French.", temperature=0, max_output_tokens=40)
    assert (reply.output_text, reply.status, reply.model) == ("Hello from the model.", "completed", MODEL)
    assert reply.usage.total_tokens == reply.usage.input_tokens + 4
    assert (reply.grounding["sources"], reply.notices) == ([], [])
    assert ollama.chats[0]["messages"][0]["content"].endswith("Speak French.")
    assert ollama.chats[0]["options"] == {"num_ctx": 8192, "temperature": 0, "num_predict": 40}


def test_every_event_fits_the_sdks_types_and_comes_in_order(server, ollama):
    ollama.default = Reply(["One ", "two."], reasoning="Hm.", calls=[("add", {"a": 1})], gap=0.05)
    body = {"model": MODEL, "input": "hello", "tools": [ADD], "reasoning": {"effort": "low"}}
    Response.model_validate(server.http.post("/v1/responses", json=body).json())
    events = frames(server.http.post("/v1/responses", json={**body, "stream": True}))
    TypeAdapter(list[ResponseStreamEvent]).validate_python(events)
    assert [event["sequence_number"] for event in events] == list(range(len(events)))
    kinds = [event["type"].removeprefix("response.") for event in events]
    assert [kind for kind in kinds if kind != "output_text.delta"] == [
        *("created", "in_progress", "output_item.added", "reasoning_summary_part.added"),
        *("reasoning_summary_text.delta", "reasoning_summary_text.done", "reasoning_summary_part.done"),
        *("output_item.done", "output_item.added", "content_part.added", "output_text.done"),
        *("content_part.done", "output_item.done", "output_item.added", "function_call_arguments.delta"),
        *("function_call_arguments.done", "output_item.done", "completed"),
    ]
    done = [event["item"] for event in events if event["type"] == "response.output_item.done"]
    assert events[-1]["response"]["output"] == done
    assert (done[0]["summary"][0]["text"], ollama.chats[0]["think"]) == ("Hm.", "low")


@both_ways
def test_citations_come_as_annotations(serve, ollama, config_file, handbook, stream):
    with AgentSmith(config_file()) as smith:
        smith.ingest("handbook", handbook)
    server, text = serve(), "Restore it with `vault restore --from latest`"
    ollama.script(f"{text} [1]. See rows[1].", f"{text}.")
    for end in (len(text) + 4, len(text) + 1):  # cited by the model, and then by the check
        reply = create(server, stream, input="How do I restore a backup?")
        (note,) = reply.output[0].content[0].annotations
        assert (note.type, note.filename, note.index) == ("file_citation", "backups.md", end)
        assert note.file_id == reply.grounding["sources"][0]["id"]


def test_openais_search_tools_are_our_searches(serve, ollama, config_file, handbook):
    with AgentSmith(config_file()) as smith:
        smith.ingest("handbook", handbook)
    with SearchEngine() as engine:
        server = serve(engine.config)
        ollama.script("About 95 centimetres [1].")
        reply = create(server, input="What is the wingspan of a barn owl?", tools=[{"type": "web_search"}])
    (note,) = reply.output[0].content[0].annotations
    assert (note.url, reply.output_text[note.start_index : note.end_index]) == (
        "https://owls.test/barn",
        "[1]",
    )
    files = {"type": "file_search", "vector_store_ids": ["handbook"]}
    create(server, input="How do I restore a backup?", tools=[ADD, files])
    assert "vault restore" in ollama.last_question


@both_ways
@pytest.mark.parametrize("carried_by", ["id", "items", "references"])
def test_a_function_is_called_and_its_output_used(server, ollama, stream, carried_by):
    ollama.script(Reply("Adding.", reasoning="Hm.", calls=[("add", {"a": 1}), ("add", {"a": 2})]), "Three.")
    first = create(server, stream, tools=[ADD])
    calls = [item for item in first.output if item.type == "function_call"]
    assert [call.arguments for call in calls] == ['{"a":1}', '{"a":2}']
    outputs = [{"type": "function_call_output", "call_id": call.call_id, "output": "ok"} for call in calls]
    asked = {"role": "user", "content": "hello"}
    fields = {
        "id": {"previous_response_id": first.id, "input": outputs},
        "items": {"input": [asked, *first.output, *outputs]},
        "references": {"input": [asked, *({"id": item.id} for item in first.output), *outputs]},
    }
    assert create(server, stream, tools=[ADD], **fields[carried_by]).output_text == "Three."
    messages = ollama.chats[-1]["messages"]
    assert [message["role"] for message in messages] == ["user", "assistant", "tool", "tool"]
    assert (messages[1]["content"], len(messages[1]["tool_calls"])) == ("Adding.", 2)


def test_structured_output(server, ollama):
    class City(BaseModel):
        name: str

    ollama.script('{"name": "Lima"}')
    reply = server.openai.responses.parse(model=MODEL, input="The capital of Peru?", text_format=City)
    assert (reply.output_parsed, ollama.chats[0]["format"]["required"]) == (City(name="Lima"), ["name"])


def test_images_and_files_reach_the_model_and_stay_in_the_conversation(server, ollama):
    page = base64.encodebytes(b"<p>The door code is <b>4711</b>.</p>" * 3).decode()  # in lines
    file = {"type": "input_file", "filename": "door.html", "file_data": f"data:text/html;base64,{page}"}
    image = {"type": "input_image", "image_url": "data:image/png;base64,AAAA"}
    first = create(server, input=user(file, image, {"type": "input_text", "text": "Look."}))
    create(server, input="And the code?", previous_response_id=first.id)
    for chat in ollama.chats:
        assert chat["messages"][1]["images"] == ["AAAA"]
        assert "door.html" in chat["messages"][1]["content"]
        assert "4711" in chat["messages"][1]["content"] and "<p>" not in chat["messages"][1]["content"]


def test_a_chat_completion_takes_a_file_too(server, ollama):
    data = base64.b64encode("Le code du café est 4711.".encode("cp1252")).decode()
    server.ask(user({"type": "file", "file": {"file_data": f"data:text/plain;base64,{data}"}}))
    assert "Le code du café est 4711." in ollama.last_question


def test_too_many_files_are_refused(server):
    file = {"type": "file", "file": {"filename": "a.txt", "file_data": "aGk="}}
    assert server.chat(user(*[file] * 101)).status_code == 413


def test_a_conversation_branches_and_outlives_the_server_but_its_instructions_do_not(serve, ollama):
    ollama.script("One.", "Two.", "Other.")
    server = serve()
    first = create(server, input="a", instructions="Speak French.")
    second = create(server, input="b", previous_response_id=first.id)
    create(server, input="branch", previous_response_id=first.id)
    server.stop()
    create(serve(), input="c", previous_response_id=second.id)
    assert [text[-4:].strip() for _, text in sent(ollama)] == ["a", "One.", "b", "Two.", "c"]
    assert "French" not in str(ollama.chats[-1])


def test_a_response_belongs_to_its_profile(server):
    first, other = create(server), {"profile_id": "other"}
    assert server.openai.responses.retrieve(first.id).output == first.output
    for attempt in (
        lambda: create(server, previous_response_id=first.id, extra_body=other),
        lambda: create(server, input=[{"id": first.output[0].id}], extra_body=other),
        lambda: server.openai.responses.retrieve(first.id, extra_query=other),
        lambda: server.openai.responses.delete(first.id, extra_query=other),
    ):
        with pytest.raises(openai.NotFoundError):
            attempt()
    assert server.http.delete("/v1/responses", params=other).json() == {"deleted": 0}
    assert server.http.delete("/v1/responses").json() == {"deleted": 1}


@pytest.mark.parametrize(("days", "fields"), [(7, {"store": False}), (0, {})])
def test_nothing_is_kept_when_that_is_asked(serve, data_dir, days, fields):
    server = serve({"server": {"keep_responses_days": days}})
    reply = create(server, input="zeppelin", **fields)
    with pytest.raises(openai.NotFoundError) as refused:
        create(server, previous_response_id=reply.id)
    assert (refused.value.code, reply.store) == ("previous_response_not_found", False)
    assert b"zeppelin" not in stored_bytes(data_dir)


def test_a_deleted_response_is_erased_and_leaves_its_conversation(server, ollama, data_dir):
    first = create(server, input="zeppelin")
    second = create(server, input="b", previous_response_id=first.id)
    server.openai.responses.delete(first.id)
    assert b"zeppelin" not in stored_bytes(data_dir)
    third = create(server, input="c", previous_response_id=second.id)
    assert "zeppelin" not in str(ollama.chats[-1])
    assert [notice["code"] for notice in third.notices] == ["history_dropped"]


def test_responses_expire_and_are_then_erased(serve, data_dir):
    server = serve()
    reply = create(server, input="zeppelin")
    sql(data_dir, "UPDATE responses SET created_at = created_at - 7 * 86400")
    assert server.http.get(f"/v1/responses/{reply.id}").status_code == 404
    server.stop()
    serve()
    eventually(lambda: b"zeppelin" not in stored_bytes(data_dir))


def test_the_passages_of_an_answer_are_not_kept(serve, ollama, config_file, handbook):
    with AgentSmith(config_file()) as smith:
        smith.ingest("handbook", handbook)
    server = serve()
    first = create(server, input="How do I restore a backup?")
    server.http.delete("/api/collections/handbook").raise_for_status()
    create(server, input="Tell me more", previous_response_id=first.id)
    assert "vault restore" not in str(ollama.chats[-1]) + server.http.get(f"/v1/responses/{first.id}").text


def test_an_answer_that_is_cut_short_is_incomplete(server, ollama):
    ollama.default = Reply("Once upon", finish="length")
    *_, last = server.openai.responses.create(model=MODEL, input="hello", stream=True)
    assert last.type == "response.incomplete"
    for reply in (last.response, create(server)):
        assert (reply.status, reply.incomplete_details.reason) == ("incomplete", "max_output_tokens")


def test_a_stream_that_breaks_off_fails(server, ollama):
    ollama.script(Reply(ending="silent"))
    seen = []
    with pytest.raises(openai.APIError, match="stopped before the answer was complete"):
        seen.extend(server.openai.responses.create(model=MODEL, input="hello", stream=True))
    assert seen[-1].type == "response.failed"
    assert server.http.get(f"/v1/responses/{seen[0].response.id}").status_code == 404


def test_the_default_model_stands_in_for_that_of_the_agents_sdk_and_for_no_other(server):
    agents = {"user-agent": "Agents/Python 0.30.0"}
    reply = create(server, model="gpt-5.6-luna", extra_headers=agents)
    assert (reply.model, reply.notices[0]["code"]) == ("ollama/small:latest", "model_replaced")
    for model, headers in (("gpt-5.6-luna", {}), ("ollama/gpt-5", agents), ("gpt-oss", agents)):
        with pytest.raises(openai.NotFoundError):
            create(server, model=model, extra_headers=headers)


def test_what_cannot_be_honoured_is_refused_by_name(server, ollama):
    for fields, param in [
        ({"background": True}, "background"),
        ({"conversation": "conv_1"}, "conversation"),
        ({"input": " "}, "input"),
        ({"input": []}, "input"),
        ({"input": [{"content": "x"}]}, "input.0"),
        ({"input": [{"type": "computer_call"}]}, "input.0"),
        ({"input": [{"type": "function_call_output", "call_id": "x", "output": "1"}]}, "input.0"),
        ({"input": user({"type": "input_file", "file_url": "http://127.0.0.1:1/a.pdf"})}, "input.0"),
        ({"input": user({"type": "input_file", "filename": "a.pdf", "file_data": "AAAA"})}, "input.0"),
        ({"input": user({"type": "input_file", "filename": "a.txt", "file_data": "é"})}, "input.0"),
        ({"input": user({"type": "input_image", "file_id": "file-1"})}, "input.0"),
        ({"tools": [{"type": "code_interpreter"}]}, "tools.0.type"),
        ({"tools": [{"type": "function", "function": {"name": "f"}}]}, "tools.0"),
        ({"tools": [ADD], "tool_choice": {"type": "function", "name": "other"}}, "tool_choice"),
        ({"text": {"format": {"type": "json_schema"}}}, "text.format"),
    ]:
        for stream in (False, True):
            body = {"model": MODEL, "input": "hello", "stream": stream, **fields}
            response = server.http.post("/v1/responses", json=body)
            assert (response.status_code, response.json()["error"]["param"]) == (400, param), fields
    assert not ollama.chats
