"""An answer that one replica writes is followed and steered through another."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from agent_smith import chores
from agent_smith.conversations import relay
from tests.support.loopback import eventually
from tests.support.ollama import Reply
from tests.support.page_client import Chat, text_of, until
from tests.support.stores import sql
from tests.support.team import holding, make_key, upload

pytestmark = pytest.mark.postgres

STORY = " ".join(f"word{number}" for number in range(40))
ENDLESS = Reply(["Once", " upon"], gap=600)
QUESTION = {"parent_id": None, "parts": [{"type": "text", "text": "Tell a story"}]}


def test_a_tab_gets_the_same_events_from_any_replica(one, other, ollama):
    upload(one, "plans", "The launch of the falcon is in May.")
    chat, followed = Chat(one), threading.Event()
    ollama.script(Reply(STORY, gate=followed, gap=0.01))
    answer = chat.send("When is the launch of the falcon?")
    assert chat.through(other).load()["messages"][1]["status"] == "streaming"
    with chat.following(answer) as here, chat.through(other).following(answer) as there:
        started = until(there, "started")
        assert started == until(here, "started")
        followed.set()
        *middle, ended = there
        assert ended == until(here, "ended")
    assert started["grounding"]["sources"][0]["collection"] == "plans"
    assert "".join(event["text"] for event in middle) == text_of(ended["message"]) == STORY
    assert chat.through(other).ask("Go on")["status"] == "complete"


def test_stop_and_delete_reach_the_model(one, other, ollama):
    ollama.script(ENDLESS, ENDLESS)
    chat = Chat(one)
    with chat.following(answer := chat.send("Tell a story")) as events:
        until(events, "text")
        stopped = chat.through(other).ok("POST", f"/messages/{answer}/stop")
        assert until(events, "ended")["message"] == stopped
    assert (stopped["status"], text_of(stopped)) == ("stopped", "Once")
    with chat.following(chat.send("Another")) as events:
        until(events, "text")
        chat.through(other).ok("DELETE")
        assert until(events, "ended")["message"]["status"] == "stopped"
    assert chat.request("GET").status_code == 404
    eventually(lambda: ollama.cancelled == 2)


def test_a_conversation_has_one_answer_at_a_time_on_all_replicas(one, other, ollama):
    ollama.script(ENDLESS)
    chat = Chat(one)
    with ThreadPoolExecutor() as pool:
        replies = pool.map(
            lambda via: chat.through(via).request("POST", "/messages", json=QUESTION), [one, other] * 2
        )
    assert sorted(reply.status_code for reply in replies) == [201, 409, 409, 409]
    assert len(chat.load()["messages"]) == 2


def test_another_profile_can_neither_follow_nor_stop(one, other, ollama):
    ollama.script(ENDLESS)
    chat = Chat(one, "red")
    answer = chat.send("Tell a story")
    intruder = chat.through(other)
    intruder.profile = "blue"
    assert intruder.request("GET", f"/messages/{answer}/events").status_code == 404
    assert intruder.request("POST", f"/messages/{answer}/stop").status_code == 404
    assert intruder.request("DELETE").status_code == 404
    assert chat.load()["messages"][1]["status"] == "streaming"


def test_an_approval_is_given_once_and_only_by_who_may(replica, ollama, handbook, data_dir):
    ollama.install("small:latest", "tools")
    one, other = (replica({"tools": {"workspace": str(handbook), "shell": True}}) for _ in range(2))
    admin, member = make_key(data_dir, "admin", "both", operator=True), make_key(data_dir, "red", "both")
    ollama.script(
        *(Reply("", calls=[("shell", {"command": f"echo made> {name}"})]) for name in "ab"), "Done."
    )
    chat = Chat(holding(one, admin), "both")
    answer = chat.send("Make two files")
    elsewhere = chat.through(holding(other, admin))
    with elsewhere.following(answer) as events:
        first = until(events, "approval")
        assert chat.through(holding(other, member)).decide(answer, first, allow=True).status_code == 403
        assert elsewhere.decide(answer, first, allow=True).status_code == 204
        second = until(events, "approval")
        assert elsewhere.decide(answer, first, allow=True).status_code == 409
        assert elsewhere.decide(answer, second, allow=False).status_code == 204
        assert until(events, "ended")["message"]["status"] == "complete"
    assert ((handbook / "a").exists(), (handbook / "b").exists()) == (True, False)


def test_the_events_are_erased_soon_after_the_end_and_a_temporary_chat_has_none(
    replica, ollama, data_dir, monkeypatch
):
    monkeypatch.setattr(chores, "PURGE_SECONDS", 0.05)
    monkeypatch.setattr(relay, "_KEPT_SECONDS", 0)
    one, other = replica(), replica()
    ollama.script(ENDLESS, ENDLESS)
    temporary, saved = Chat(other, temporary=True), Chat(other)
    for chat in (temporary, saved):
        with chat.following(chat.send("Tell a story")) as events:
            until(events, "text")
    assert "another server" in temporary.through(one).request("GET").text

    def stored():
        return [name for (name,) in sql(data_dir, "SELECT DISTINCT conversation FROM answer_events")]

    Chat(other).ask("Hi")
    eventually(lambda: [saved.id in name for name in stored()] == [True])
    with saved.through(one).following(2) as events:
        assert until(events, "text")["text"] == "Once"
    saved.ok("POST", "/messages/2/stop")
    eventually(lambda: not stored())


def test_a_forgotten_memory_leaves_a_temporary_chat_on_another_replica(one, other):
    saved = one.http.post("/v1/rag/remember", json={"text": "My cat is called Quetzalina"}).json()
    chat = Chat(other, temporary=True)
    chat.ask("What is my cat called?")
    assert "Quetzalina" in chat.request("GET", "/messages/2/receipt").text
    one.http.post("/v1/rag/forget", json={"id": saved["chunk"]["id"]}).raise_for_status()
    eventually(lambda: "Quetzalina" not in chat.request("GET", "/messages/2/receipt").text)


def test_a_restore_frees_the_conversation_whose_answer_it_took_away(one, other, ollama, cli):
    chat = Chat(one)
    chat.ask("First")
    assert cli("backup", "backup.zip").returncode == 0
    ollama.script(ENDLESS)
    with chat.through(other).following(chat.send("Tell a story")) as events:
        until(events, "text")
        assert cli("restore", "backup.zip").returncode == 0
        assert "backup was restored" in until(events, "ended")["message"]["answer"]["error"]["message"]
    assert chat.through(other).ask("5+5")["status"] == "complete"
