"""What is done through one replica holds on the others."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from agent_smith.store.database import PROFILES
from tests.support.loopback import eventually
from tests.support.ollama import Reply
from tests.support.page_client import Chat
from tests.support.search_engine import SearchEngine
from tests.support.stores import open_store, sql
from tests.support.team import holding, make_key, upload

pytestmark = pytest.mark.postgres

ENDLESS = Reply(["word "] * 10_000, gap=0.05)
STREAM = {"stream": True, "messages": [{"role": "user", "content": "Hello"}]}


def said(role, content, **more):
    return {"role": role, "content": content, **more}


def test_the_first_key_locks_every_replica_and_a_revoked_one_opens_none(one, other, cli):
    key = cli("keys", "create", "red").stdout.strip()
    assert [server.http.get("/v1/models").status_code for server in (one, other)] == [401, 401]
    assert [holding(server, key).http.get("/v1/models").status_code for server in (one, other)] == [200, 200]
    cli("keys", "revoke", "red")
    assert [holding(server, key).http.get("/v1/models").status_code for server in (one, other)] == [401, 401]


def test_a_keys_limit_counts_all_replicas(replica, ollama, data_dir):
    servers = [replica({"server": {"requests_per_key": 2}}) for _ in range(3)]
    red, blue = make_key(data_dir, "red"), make_key(data_dir, "blue")
    first, second, third = (holding(server, red) for server in servers)
    ollama.script(*[ENDLESS] * 4)
    with ExitStack() as streams:
        for holder in (first, second):
            streams.enter_context(holder.http.stream("POST", "/v1/chat/completions", json=STREAM))
        assert third.http.get("/v1/models").status_code == 429
        assert holding(servers[2], blue).http.get("/v1/models").status_code == 200
    eventually(lambda: ollama.cancelled == 2)

    chats = [Chat(holder, "red") for holder in (first, second)]
    answers = [chat.send("Nobody follows this") for chat in chats]
    eventually(lambda: len(ollama.chats) == 4)
    assert third.chat("Hello").status_code == 429
    chats[0].through(third).ok("POST", f"/messages/{answers[0]}/stop")
    assert third.chat("Hello").status_code == 200


def test_providers_saved_at_once_on_two_replicas_are_all_kept(one, other, openai_server):
    def save(number):
        lab = {"kind": "openai", "base_url": openai_server.url}
        (one, other)[number % 2].http.put(f"/api/providers/lab{number}", json=lab).raise_for_status()

    def saved(server):
        return sum(provider["saved"] for provider in server.http.get("/api/providers").json()["providers"])

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(save, range(6)))
    eventually(lambda: (saved(one), saved(other)) == (6, 6))


def test_writes_at_once_on_two_replicas_lose_nothing(one, other):
    chat = Chat(one)
    chat.ask("Hello")

    def write(number):
        http = (one, other)[number % 2].http
        http.post("/v1/rag/remember", json={"text": f"Boat {number} is green"}).raise_for_status()
        http.post(
            "/api/collections/notes/upload", files={"files": ("a.md", f"Note {number}.")}
        ).raise_for_status()
        http.patch(chat.path, json={"title": f"Title {number}"}).raise_for_status()

    with ThreadPoolExecutor(12) as pool:
        list(pool.map(write, range(24)))
    for server in (one, other):
        found = server.http.post("/v1/rag/search", json={"query": "boat", "collection": "memory", "k": 50})
        assert len(found.json()["results"]) == 24
        assert len(server.http.get("/api/collections/notes/files").json()["files"]) == 24
    assert (
        len(one.http.get("/api/conversations/search", params={"q": chat.load()["title"]}).json()["hits"]) == 1
    )


def test_an_api_clients_follow_up_gets_the_earlier_source_on_another_replica(one, other, ollama):
    upload(one, "plans", "The launch of the falcon is in May.")
    question = said("user", "When is the launch of the falcon?")
    answer = one.ask([question])["choices"][0]["message"]["content"]
    follow_up = [question, said("assistant", answer), said("user", "What does [1] say?")]
    assert "falcon is in May" in other.ask(follow_up)["grounding"]["sources"][0]["text"]
    one.http.delete("/api/collections/plans").raise_for_status()
    assert other.ask(follow_up)["grounding"]["sources"] == []


@pytest.mark.parametrize("was_noted", [True, False])
def test_a_question_that_stayed_private_does_not_leave_through_another_replica(replica, data_dir, was_noted):
    def follow_up(question):
        history = [said("user", question), said("assistant", "A condition.")]
        return other.ask([*history, said("user", "Is that dangerous?")])["grounding"]["web"]["status"]

    with SearchEngine() as engine:
        one, other = (replica({**engine.config, "providers": {"ollama": {"web_search": True}}}) for _ in "ab")
        one.ask("What is Ehlers-Danlos syndrome?", web_search=False)
        if not was_noted:
            sql(data_dir, "DELETE FROM asked_questions")
        assert (follow_up("What is Ehlers-Danlos syndrome?"), engine.queries) == ("offered", [])
        one.ask("What is scarlet fever?")
        assert (follow_up("What is scarlet fever?"), len(engine.queries)) == ("ok", 2)


def test_a_profile_whose_writes_are_held_up_holds_up_no_other(one, ollama, data_dir):
    gate = threading.Event()
    ollama.script(*[Reply("Once upon a time.", gate=gate)] * 14)
    chats = [Chat(one, "red") for _ in range(14)]
    for chat in chats:
        chat.send("Tell a story")
    eventually(lambda: len(ollama.chats) == 14)
    with closing(open_store(data_dir)) as database, database.write(PROFILES, "red"):
        gate.set()
        eventually(lambda: sql(data_dir, "SELECT 1 FROM pg_locks WHERE NOT granted"))
        assert Chat(one, "blue").ask("Hello")["status"] == "complete"
        assert {chat.load()["messages"][1]["status"] for chat in chats} == {"streaming"}
    assert {chat.finish(2)["status"] for chat in chats} == {"complete"}


def test_reasoning_goes_back_with_a_clients_tool_result_through_another_replica(replica, anthropic_server):
    config = {"providers": {"anthropic": {"base_url": anthropic_server.url, "api_key": "key", "think": True}}}
    one, other = replica(config), replica(config)
    anthropic_server.script(Reply("", reasoning="I need the weather.", calls=[("weather", {})]))
    fields = {
        "model": "anthropic/claude-sonnet-4-6",
        "tools": [{"type": "function", "function": {"name": "weather", "parameters": {"type": "object"}}}],
    }
    question = said("user", "Is it raining?")
    calls = one.ask([question], **fields)["choices"][0]["message"]["tool_calls"]
    result = said("tool", "Dry", tool_call_id=calls[0]["id"])
    other.ask([question, said("assistant", None, tool_calls=calls), result], **fields)
    assert anthropic_server.chats[-1]["messages"][1]["content"][0]["thinking"] == "I need the weather."


def test_an_import_is_reported_by_another_replica(one, other):
    Chat(one, "red").ask("Hello")
    export = one.http.get("/api/export?profile_id=red").content
    report = one.http.post(
        "/api/conversations/import?import_id=7", files={"file": ("chats.json", export)}
    ).json()
    assert other.http.get("/api/imports/7").json() == {"read": 1, "report": report, "error": None}
    assert json.loads(other.http.get("/api/imports/7?profile_id=red").text) is None


def test_a_download_is_seen_and_dismissed_through_another_replica(one, other):
    ended = one.pull("ollama", "tiny")
    eventually(lambda: other.http.get("/api/pulls").json() == [ended])
    assert one.http.delete("/api/providers/ollama/pull").json() == []
    assert one.pull("ollama", "tiny") == ended
    other.http.delete("/api/providers/ollama/pull").raise_for_status()
    eventually(lambda: one.http.get("/api/pulls").json() == other.http.get("/api/pulls").json() == [])
