import threading
import time

import pytest

from agent_smith import chores
from tests.support.loopback import eventually
from tests.support.ollama import Reply
from tests.support.page_client import Chat, until

MEMORY = "My parrot <file> is called Quetzalina"
QUESTION = "What is my parrot called?"


def listed(server, profile="default"):
    return server.http.get("/api/conversations", params={"profile_id": profile}).json()["conversations"]


def found(server, text, profile="default"):
    return server.http.get("/api/conversations/search", params={"q": text, "profile_id": profile}).json()[
        "hits"
    ]


def remember(server):
    return server.http.post("/v1/rag/remember", json={"text": MEMORY}).json()["chunk"]["id"]


def forget(server, memory):
    assert server.http.post("/v1/rag/forget", json={"id": memory}).is_success


def test_a_memory_that_contains_a_forgotten_one_can_be_forgotten_too(server):
    short, long = (
        server.http.post("/v1/rag/remember", json={"text": text}).json()["chunk"]["id"]
        for text in ("I like tea", "I like tea with quince")
    )
    chat = Chat(server)
    chat.ask("What do I drink?")

    def prompt():
        return chat.ok("GET", "/messages/2/receipt")["prompt"][-1]["text"]

    forget(server, short)
    assert (prompt().count("I like tea"), prompt().count("I like tea with quince")) == (1, 1)
    forget(server, long)
    assert "quince" not in prompt()


def test_another_profile_can_reach_nothing(server, ollama):
    chat = Chat(server, profile="work")
    chat.ask("Plan the merger")
    ollama.script(Reply(delay=600))
    chat.send("And the merger's date?")
    chat.profile = "home"
    part = {"type": "text", "text": "Hi"}
    for method, path, body in [
        ("GET", "", None),
        ("PATCH", "", {"pinned": True}),
        ("DELETE", "", None),
        ("POST", "/restore", None),
        ("POST", "/messages", {"parent_id": 2, "parts": [part]}),
        ("POST", "/messages/2/regenerate", None),
        ("GET", "/messages/2/receipt", None),
        ("GET", "/messages/4/events", None),
        ("POST", "/messages/4/stop", None),
    ]:
        assert chat.request(method, path, json=body).status_code == 404, path
    assert (
        server.http.post("/api/prepare?profile_id=home", json={"conversation_id": chat.id}).status_code == 404
    )
    assert (listed(server, "home"), found(server, "merger", "home")) == ([], [])
    assert len(found(server, "merger", "work")) == 1
    chat.profile = "work"
    assert chat.load()["messages"][3]["status"] == "streaming"


def test_a_deletion_can_be_undone_and_then_leaves_no_trace(serve, on_disk, monkeypatch):
    monkeypatch.setattr(chores, "PURGE_SECONDS", 0.05)
    server = serve()
    chat, kept = Chat(server), Chat(server)
    chat.ask("Where is zanzibarquux?")
    kept.ask("Where is Oslo?")
    before = chat.load()
    chat.ok("DELETE")
    assert (len(listed(server)), found(server, "zanzibarquux"), chat.request("GET").status_code) == (
        1,
        [],
        404,
    )
    chat.ok("POST", "/restore")
    assert chat.load() == before
    assert on_disk("anzibarquux")

    chat.ok("DELETE")
    clock = time.time
    monkeypatch.setattr(time, "time", lambda: clock() + 61)
    eventually(lambda: not on_disk("anzibarquux"))
    assert "too late" in chat.request("POST", "/restore").json()["error"]["message"]
    assert [hit["conversation"]["id"] for hit in found(server, "where")] == [kept.id]


@pytest.mark.sqlite
def test_a_server_that_stops_erases_what_it_deleted_and_leaves_another_its_undo(serve, on_disk):
    chat = Chat(serve())
    chat.ask("Where is zanzibarquux?")
    chat.ok("DELETE")
    serve().stop()
    assert on_disk("zanzibarquux")
    chat.server.stop()
    assert not on_disk("anzibarquux")


def test_a_temporary_chat_works_like_any_other_and_touches_no_disk(server, ollama, on_disk):
    chat = Chat(server, temporary=True, system_prompt="Call me zanzibarquux")
    ollama.script("Hello zanzibarquux")
    chat.ask("I am zanzibarquux")
    chat.regenerate(chat.ask("Who am I?")["id"])
    assert len(ollama.chats[-1]["messages"]) == 4
    assert chat.ok("GET", "/messages/2/receipt")["prompt"]
    assert not on_disk("zanzibarquux")
    assert not on_disk(chat.id)
    assert (listed(server), found(server, "zanzibarquux")) == ([], [])
    chat.ok("DELETE")
    assert chat.request("GET").status_code == chat.request("POST", "/restore").status_code == 404


def test_abandoned_temporary_and_empty_chats_go_by_themselves(server, monkeypatch):
    temporary, empty, used = Chat(server, temporary=True), Chat(server), Chat(server)
    temporary.ask("Hi")
    used.ask("Hi")
    clock = time.time
    monkeypatch.setattr(time, "time", lambda: clock() + 13 * 3600)
    server.app.conversations.purge()
    server.app.conversations.purge_temporary_chats()
    assert [chat.request("GET").status_code for chat in (temporary, empty, used)] == [404, 404, 200]


def test_the_receipt_is_fetched_on_demand_and_holds_what_was_sent(server, ollama):
    chat = Chat(server)
    assert chat.ask(QUESTION)["answer"]["has_receipt"]
    assert "departures" not in chat.request("GET").text
    receipt = chat.ok("GET", "/messages/2/receipt")
    assert [sent["text"] for sent in receipt["prompt"]] == [
        one["content"] for one in ollama.chats[0]["messages"]
    ]
    assert chat.request("GET", "/messages/1/receipt").status_code == 404


@pytest.mark.parametrize("temporary", [False, True])
def test_a_forgotten_memory_leaves_receipts_sources_and_the_disk(server, on_disk, temporary):
    memory, chat = remember(server), Chat(server, temporary=temporary)
    chat.ask(QUESTION)
    assert "Quetzalina" in str(chat.ok("GET", "/messages/2/receipt")["prompt"])
    forget(server, memory)
    receipt = chat.request("GET", "/messages/2/receipt").text
    assert QUESTION in receipt
    assert "Quetzalina" not in receipt + chat.request("GET").text
    assert chat.load()["messages"][1]["answer"]["grounding"]["sources"][0]["text"] == "[forgotten]"
    assert not on_disk("Quetzalina")


def test_an_answer_under_way_does_not_write_a_forgotten_memory_back(server, ollama, on_disk):
    memory, chat = remember(server), Chat(server)
    forgotten = threading.Event()
    ollama.script(Reply("Let me think.", gate=forgotten))
    with chat.following(chat.send(QUESTION)) as events:
        assert "Quetzalina" in str(until(events, "started"))
        forget(server, memory)
        forgotten.set()
        assert "Quetzalina" not in str(until(events, "ended"))
    assert not on_disk("Quetzalina")


def test_an_edited_memory_is_kept_in_later_answers_only(server):
    memory, chat = remember(server), Chat(server)
    chat.ask(QUESTION)
    server.http.patch(f"/api/memories/{memory}", json={"text": "My parrot is called Bartolo"})
    chat.ask(QUESTION)
    assert "Quetzalina" not in chat.request("GET", "/messages/2/receipt").text
    assert "Bartolo" in chat.request("GET", "/messages/4/receipt").text


def test_a_stopped_answer_has_a_receipt_too(server, ollama):
    ollama.script(Reply("word " * 5000, gap=0.05))
    chat = Chat(server)
    with chat.following(chat.send(QUESTION)) as events:
        until(events, "text")
    assert chat.ok("POST", "/messages/2/stop")["answer"]["has_receipt"]
    assert chat.ok("GET", "/messages/2/receipt")["prompt"][-1]["text"] == ollama.last_question
