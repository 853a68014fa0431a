"""The model reads while the user does."""

import pytest

from agent_smith import AgentSmith
from tests.support.loopback import eventually


def type_a_draft(server):
    """Returns when the server has done whatever it does with a draft."""
    server.http.post("/api/prepare", json={"parts": [{"type": "text", "text": "a draft"}]}).raise_for_status()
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
