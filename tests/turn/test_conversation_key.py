"""Every model call of a conversation carries one key, which says nothing about the conversation."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from agent_smith import AgentSmith
from agent_smith.agent import conversation_keys
from agent_smith.errors import DiskFullError
from tests.support.loopback import eventually
from tests.support.ollama import Reply
from tests.support.page_client import Chat

NO_READING_AHEAD = {"agent": {"read_ahead": False}}


@pytest.fixture
def key_of(ollama):
    def ask(server, question, **fields):
        server.ask(question, **fields)
        return ollama.conversation_keys[-1]

    return ask


def said(*texts):
    return [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(texts)]


def test_a_saved_conversation_keeps_its_key_through_edits_and_on_another_server(serve, ollama):
    chat = Chat(serve(NO_READING_AHEAD))
    chat.regenerate(chat.ask("hello")["id"])
    chat.server = serve(NO_READING_AHEAD)
    chat.ask("thanks")
    chat.ask("good morning", parent=None)
    (key,) = set(ollama.conversation_keys)
    assert re.fullmatch("[0-9a-f]{32}", key) and chat.id not in key
    Chat(chat.server).ask("hello")
    assert ollama.conversation_keys[-1] != key


def test_tool_rounds_and_evidence_steps_carry_it(serve, ollama, tmp_path):
    ollama.install("small:latest", "tools")
    (notes := tmp_path / "work" / "notes.txt").parent.mkdir()
    notes.write_text("The gate is blue.")
    chat = Chat(serve({**NO_READING_AHEAD, "tools": {"workspace": [str(notes.parent)]}}))
    ollama.script(Reply("", calls=[("file_read", {"path": str(notes)})]), "Blue.")
    chat.ask("What colour is the gate?")
    assert "The gate is blue." in ollama.last_question
    rows = "\n".join(f"Part {number},{number * 3}" for number in range(40))
    table = {"type": "attachment", "name": "stock.csv", "text": f"part,price\n{rows}"}
    chat.ask([table, {"type": "text", "text": "How many parts cost more than twice the average price?"}])
    assert any("format" in body for body in ollama.chats)  # the step that writes a query
    assert len(set(ollama.conversation_keys)) == 1 and all(ollama.conversation_keys)


def test_loading_and_reading_ahead_carry_it(serve, ollama):
    chat = Chat(serve())
    answer = chat.ask("hello")["id"]
    eventually(lambda: ollama.read_aheads)
    draft = {"conversation_id": chat.id, "parent_id": answer, "parts": [{"type": "text", "text": "a draft"}]}
    chat.server.http.post("/api/prepare", json=draft).raise_for_status()
    eventually(lambda: len(ollama.read_aheads) == 2)
    assert ollama.conversation_keys == [ollama.conversation_keys[0]] * 4  # an answer, a load and two readings
    assert all(ollama.conversation_keys)


def test_a_client_that_brings_its_history_is_known_by_its_first_message(serve, key_of):
    one, other = serve(NO_READING_AHEAD), serve(NO_READING_AHEAD)
    key = key_of(one, "hello")
    assert key_of(other, said("hello", "Yes?", "thanks")) == key
    assert key_of(other, [{"role": "system", "content": "It is noon."}, *said("hello")]) == key
    assert key_of(other, said([{"type": "text", "text": "hello"}])) == key
    assert key_of(other, "hello", profile_id="work") != key
    assert key_of(other, "hello there") != key


def test_one_question_about_different_files_is_not_one_conversation(serve, key_of):
    server = serve(NO_READING_AHEAD)
    files = [{"type": "file", "file": {"filename": "a.txt", "file_data": data}} for data in ("b25l", "dHdv")]
    assert len({key_of(server, said([file, {"type": "text", "text": "hello"}])) for file in files}) == 2


def test_a_chain_of_responses_keeps_its_key(serve, ollama):
    first = serve(NO_READING_AHEAD).openai.responses.create(input="hello", instructions="Be brief.")
    responses = serve(NO_READING_AHEAD).openai.responses
    second = responses.create(input="thanks", previous_response_id=first.id)
    responses.create(input="bye", previous_response_id=second.id)
    responses.create(input="bye")
    *chain, unrelated = ollama.conversation_keys
    assert chain == [chain[0]] * 3 and unrelated != chain[0]


def test_a_clients_own_cache_key_decides_within_its_profile(serve, ollama, key_of):
    server = serve(NO_READING_AHEAD)
    name = "ticket 7\r\né"
    key = key_of(server, "hello", prompt_cache_key=name)
    assert re.fullmatch("[0-9a-f]{32}", key)
    server.openai.responses.create(input="thanks", prompt_cache_key=name)
    assert ollama.conversation_keys[-1] == key
    assert key_of(server, "hello", prompt_cache_key="ticket 8") != key
    assert key_of(server, "hello", prompt_cache_key=name, profile_id="work") != key
    assert key_of(server, "hello", prompt_cache_key="") == key_of(server, "hello", prompt_cache_key=None)
    assert server.chat("hello", prompt_cache_key=7).json()["error"]["param"] == "prompt_cache_key"


def test_the_terminal_and_the_python_api_send_it(cli, config_file, serve, ollama, key_of):
    assert cli("--prompt", "hello").returncode == 0
    with AgentSmith(config_file()) as smith:
        smith.ask("hello")
    terminal, python = ollama.conversation_keys
    assert terminal and python == key_of(serve(NO_READING_AHEAD), "hello")


@pytest.mark.sqlite
def test_the_key_cannot_be_worked_out_without_the_store(config_file, tmp_path, ollama):
    for folder in ("one", "other"):
        with AgentSmith(config_file(), data_dir=tmp_path / folder) as smith:
            smith.ask("hello")
    assert len(set(ollama.conversation_keys)) == 2


def test_servers_that_find_no_secret_at_the_same_time_agree_on_one(serve, ollama, monkeypatch):
    servers, both_looked = [serve(NO_READING_AHEAD), serve(NO_READING_AHEAD)], threading.Barrier(2)
    read = conversation_keys.current_setting

    def read_in_step(*arguments):
        if (secret := read(*arguments)) is None:
            both_looked.wait(30)
        return secret

    monkeypatch.setattr(conversation_keys, "current_setting", read_in_step)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda server: server.ask("hello"), servers))
    assert ollama.conversation_keys == [ollama.conversation_keys[0]] * 2


@pytest.mark.sqlite
def test_servers_agree_again_after_a_restore(serve, cli, config_file, tmp_path, key_of, monkeypatch):
    monkeypatch.setattr(conversation_keys, "_MAX_AGE", 0)
    with AgentSmith(config_file(), data_dir=tmp_path / "elsewhere") as smith:
        smith.ask("hello")
    assert cli("backup", "other.zip", "--data-dir", tmp_path / "elsewhere").returncode == 0
    running = serve(NO_READING_AHEAD)
    before = key_of(running, "hello")
    assert cli("restore", "other.zip").returncode == 0
    assert key_of(serve(NO_READING_AHEAD), "hello") == key_of(running, "hello") != before


def test_a_store_that_fails_does_not_stop_the_answer(serve, key_of, monkeypatch):
    def fail(*_):
        raise DiskFullError

    monkeypatch.setattr(conversation_keys, "current_setting", fail)
    server = serve(NO_READING_AHEAD)
    assert key_of(server, "hello") == key_of(server, said("hello", "Yes?", "thanks")) is not None
