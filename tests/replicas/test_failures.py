"""A replica is killed or told to stop, and PostgreSQL goes away."""

import os
import socket
import threading
from contextlib import closing, suppress

import httpx2
import pytest

from tests.breaking.documents import EMBEDDED, note, notes, sources_for, upload
from tests.support.loopback import eventually
from tests.support.ollama import Reply
from tests.support.page_client import Chat, text_of, until
from tests.support.team import holding, make_key

pytestmark = pytest.mark.postgres

STORY = "Once upon a time."
STREAM = {"stream": True, "messages": [{"role": "user", "content": "Hello"}]}


def refuses_connections(server):
    with suppress(httpx2.TransportError):
        httpx2.get(f"{server.url}/readyz", trust_env=False)
        return False
    return True


def test_the_answer_of_a_killed_replica_says_that_it_was_cut(process, replica, ollama, data_dir):
    config, key = {"server": {"requests_per_key": 2}}, make_key(data_dir, "red")
    doomed, survivor = process("doomed", config), holding(replica(config), key)
    ollama.script(*[Reply(STORY, gap=600)] * 2)
    chats = [Chat(holding(doomed, key), "red") for _ in range(2)]
    answers = [chat.send("Tell a story") for chat in chats]
    chat = chats[0].through(survivor)
    eventually(lambda: text_of(chat.load()["messages"][1]) and len(ollama.chats) == 2)
    with chat.following(answers[0]) as events:
        until(events, "text")
        doomed.kill()
        cut = until(events, "ended")["message"]
    assert (cut["status"], text_of(cut)) == ("interrupted", "Once")
    assert chat.load()["messages"][1] == cut
    assert (
        chat.regenerate(answers[0])["status"] == "complete"
    )  # its claim and its share of the limit are free


def test_another_replica_finishes_the_indexing_of_one_that_is_killed(process, replica, ollama):
    ollama.install("vectors:latest", "embedding")
    doomed, survivor = process("doomed", EMBEDDED), replica(EMBEDDED)
    upload(doomed, 0, note(0, 3000)).raise_for_status()
    doomed.kill()
    eventually(lambda: (now := notes(survivor))["chunks"] and now["embedded"] == now["chunks"], 90)
    assert sources_for(survivor, 0) == ["0.md"]


def test_sigterm_lets_answers_finish_and_takes_no_new_ones(process, other, ollama):
    leaving, gate = process("leaving"), threading.Event()
    ollama.script(*[Reply(STORY, gate=gate)] * 3)
    unwatched, stopped = Chat(leaving), Chat(leaving)
    answer, _ = unwatched.send("Tell a story"), stopped.send("Tell a story")
    with leaving.http.stream("POST", "/v1/chat/completions", json=STREAM) as response:
        eventually(lambda: len(ollama.chats) == 3)
        leaving.process.terminate()
        eventually(lambda: refuses_connections(leaving))
        assert stopped.through(other).ok("POST", "/messages/2/stop")["status"] == "stopped"
        threading.Timer(2.5, gate.set).start()  # later than the server would wait without a drain
        assert response.read().endswith(b"data: [DONE]\n\n")
    assert leaving.process.wait(20) == 0
    ended = unwatched.through(other).finish(answer)
    assert (ended["status"], text_of(ended)) == ("complete", STORY)


def test_an_answer_that_outlasts_the_drain_is_saved_and_its_follower_told(process, ollama):
    leaving = process("leaving", {"server": {"drain_seconds": 0.3}})
    ollama.script(Reply(STORY, gap=600))
    chat = Chat(leaving)
    with chat.following(chat.send("Tell a story")) as events:
        until(events, "text")
        leaving.process.terminate()
        cut = until(events, "ended")["message"]
    assert (cut["status"], text_of(cut), leaving.process.wait(20)) == ("interrupted", "Once", 0)


def test_answers_outlive_a_crash_of_postgres(own_postgres, replica, ollama):
    one, other = replica(), replica()
    ends_meanwhile, ends_later = threading.Event(), threading.Event()
    ollama.script(Reply(STORY, gate=ends_meanwhile))
    first, second = Chat(one), Chat(one)
    with first.following(first.send("Tell a story")) as here:
        until(here, "text")
        ollama.script(Reply(STORY, gate=ends_later))
        with second.through(other).following(second.send("Tell a story")) as there:
            said = until(there, "text")["text"]
            own_postgres.crash()
            ends_meanwhile.set()
            refused = other.http.get("/api/conversations")
            assert (refused.status_code, refused.json()["error"]["code"]) == (503, "database_unreachable")
            assert "127.0.0.1" not in refused.text
            assert [other.http.get(path).status_code for path in ("/healthz", "/readyz")] == [200, 503]
            own_postgres.start()
            assert until(here, "ended")["message"]["status"] == "complete"
            eventually(lambda: second.through(other).load()["messages"][1]["status"] == "streaming")
            ends_later.set()
            *middle, ended = there
    assert said + "".join(event["text"] for event in middle) == text_of(ended["message"]) == STORY
    assert text_of(first.through(other).load()["messages"][1]) == STORY
    upload(one, 0).raise_for_status()
    eventually(lambda: sources_for(other, 0))


def test_a_replica_takes_its_claims_back_from_a_connection_that_only_it_has_lost(one, other, ollama):
    ollama.script(Reply(STORY, gap=600))
    chat = Chat(one)
    answer = chat.send("Tell a story")
    eventually(lambda: ollama.chats)
    claims = one.app.database.replicas._claims
    with claims._lock, closing(socket.socket()) as dead:
        server_side = socket.socket(fileno=os.dup(claims._connection.fileno()))  # the server notices nothing
        os.dup2(dead.fileno(), claims._connection.fileno())
    with closing(server_side):
        claims.keep()
        assert chat.through(other).ok("POST", f"/messages/{answer}/stop")["status"] == "stopped"
        assert chat.through(other).ask("Go on")["status"] == "complete"
