"""The model reads while the user does."""

import threading

import pytest

from agent_smith import AgentSmith
from tests.support.loopback import eventually
from tests.support.page_client import Chat, text_of
from tests.support.team import holding, make_key


def pause_in_typing(server, text="a draft", **fields):
    body = {"parts": [{"type": "text", "text": text}], **fields}
    server.http.post("/api/prepare", json=body).raise_for_status()


def type_a_draft(server, text="a draft", **fields):
    """Returns when the server has done whatever it does with a draft."""
    pause_in_typing(server, text, **fields)
    reading = server.app.agent._read_ahead._task
    eventually(lambda: reading is None or reading.done())


def test_the_history_is_read_ahead_exactly_as_the_next_turn_sends_it(serve, ollama):
    server = serve()
    messages = [{"role": "user", "content": "What is a semaphore?"}]
    messages.append(server.ask(messages)["choices"][0]["message"])
    (ahead,) = eventually(lambda: ollama.read_aheads)
    server.ask([*messages, {"role": "user", "content": "And a mutex?"}])
    real = ollama.chats[-1]
    assert ahead["messages"][:-1] == real["messages"][:-1]
    assert {**ahead, "messages": 0} == {
        **real,
        "messages": 0,
        "options": {**real["options"], "num_predict": 1},
    }


def test_a_draft_is_read_with_its_evidence(serve, ollama, config_file, handbook):
    with AgentSmith(config_file()) as smith:
        smith.ingest("handbook", handbook)
    server, draft = serve(), "How do I restore a backup?"
    server.http.post("/api/prepare", json={"parts": [{"type": "text", "text": draft}]})
    (ahead,) = eventually(lambda: ollama.read_aheads)
    server.ask(draft)
    assert "vault restore" in ollama.last_question
    assert ahead["messages"] == ollama.chats[0]["messages"]


@pytest.mark.parametrize(
    "config",
    [{"agent": {"read_ahead": False}}, {"providers": {"ollama": {"remote": True, "model": "small"}}}],
)
def test_it_is_only_for_local_models_and_can_be_switched_off(serve, ollama, config):
    server = serve(config)
    server.ask("hello")
    type_a_draft(server)
    assert not ollama.read_aheads


def test_it_pauses_when_conversations_take_turns(serve, ollama):
    server = serve()
    for opening in ("hello", "hi", "hello"):
        server.ask(
            [
                {"role": "user", "content": opening},
                {"role": "assistant", "content": "Yes?"},
                {"role": "user", "content": "thanks"},
            ]
        )
    type_a_draft(server)
    assert "a draft" not in str(ollama.read_aheads)


def test_a_draft_is_not_sent_to_a_hosted_embedder(serve, ollama, openai_server, config_file, handbook):
    hosted = {"base_url": openai_server.base_url, "api_key": "key", "remote": True}
    config = {"providers": {"openai": hosted}, "knowledge": {"embedder": "openai"}}
    with AgentSmith(config_file(config)) as smith:
        smith.ingest("handbook", handbook)
    server, draft = serve(config), "Where do visitors leave a zeppelin?"
    server.http.post("/api/prepare", json={"parts": [{"type": "text", "text": draft}]})
    eventually(lambda: ollama.read_aheads)
    assert "zeppelin" not in str(openai_server.embeds)
    server.ask(draft)
    assert "zeppelin" in str(openai_server.embeds)


def test_neither_typing_nor_sending_makes_a_cold_model_start_over(serve, ollama):
    ollama.load_gate = threading.Event()
    server = serve()
    for draft in ("What", "What is", "What is a mutex?"):
        pause_in_typing(server, draft)
        eventually(lambda: ollama.loads)
    chat = Chat(server)
    answer = chat.send(draft)
    with chat.following(answer) as events:
        next(events)
        ollama.load_gate.set()
    assert text_of(chat.finish(answer))
    assert (ollama.loads, ollama.aborted_loads, ollama.reloads) == (["small:latest"], 0, 0)


def test_a_question_to_another_model_does_not_wait_for_that_load(serve, ollama):
    ollama.install("other:latest")
    ollama.load_gate, ollama.loaded = threading.Event(), {"other:latest": 8192}
    server = serve()
    pause_in_typing(server, settings={"model": "ollama/small"})
    eventually(lambda: ollama.loads)
    server.ask("hello", model="other")
    assert ollama.aborted_loads == 1


def test_a_cache_that_cannot_rewind_is_not_spoilt_by_a_draft(serve, ollama):
    ollama.install("small:latest", shown={"model_info": {"llama.attention.sliding_window": 64}})
    server = serve()
    chat = Chat(server)
    answer = chat.ask("Some long story. " * 200)
    eventually(lambda: ollama.read_aheads)
    type_a_draft(server, "Second thoughts. " * 40, conversation_id=chat.id, parent_id=answer["id"])
    before = len(ollama.characters_read)
    chat.ask("Why?")
    assert ollama.characters_read[before] < 200


def test_nothing_is_read_ahead_where_another_member_could_have_to_wait(serve, ollama):
    server = serve()
    red = holding(server, make_key(server.data_dir, "red"))
    with red.http:
        type_a_draft(red)
        assert len(ollama.read_aheads) == 1
        make_key(server.data_dir, "blue")
        type_a_draft(red)
    assert len(ollama.read_aheads) == 1


def test_nor_where_another_profile_has_lately_asked(serve, ollama):
    server = serve()
    server.ask("hello", profile_id="other")
    type_a_draft(server)
    assert "a draft" not in str(ollama.read_aheads)
