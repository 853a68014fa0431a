"""Questions about earlier conversations."""

import time

import pytest
from sqlalchemy import update

from agent_smith.store.tables.conversations import messages
from tests.support.files import write_files
from tests.support.page_client import Chat
from tests.support.stores import stored_bytes

QUESTION = "What did we decide about the fence?"


@pytest.fixture
def server(serve, openai_server):
    return serve({"providers": {"openai": {"base_url": openai_server.base_url, "remote": True}}})


def talk(server, ollama, question="Which wood suits a fence?", answer="Larch lasts longest.", **chat):
    ollama.script(answer)
    chat = Chat(server, **chat)
    chat.ask(question)
    return chat


def cited(answer):
    return [source for source in answer["answer"]["grounding"]["sources"] if source["kind"] == "conversation"]


def test_it_cites_the_exchange_and_the_one_that_settled_it(server, ollama):
    fence = talk(server, ollama)
    fence.ask("Good, we go with that, two metres high.")
    talk(server, ollama, "How long do eggs boil?", "Seven minutes.")
    sources = cited(Chat(server).ask(QUESTION))
    assert [source["id"] for source in sources] == [f"{fence.id}/1", f"{fence.id}/3"]
    assert ("Larch" in ollama.last_question, "two metres" in ollama.last_question) == (True, True)
    assert "eggs" not in ollama.last_question
    assert "Larch" in str(server.ask(QUESTION)["grounding"]["sources"])


def test_last_week_is_last_week_unless_nothing_was_said_then(server, ollama):
    talk(server, ollama)
    answer = Chat(server).ask("What did we decide last week?")
    assert "Larch" in ollama.last_question
    assert "other days were searched" in answer["answer"]["notices"][0]["message"]
    with server.app.database.write() as connection:
        connection.execute(update(messages).values(created_at=time.time() - 7 * 86_400))
    talk(server, ollama, "How long do eggs boil?", "Seven minutes.")
    (source,) = cited(Chat(server).ask("What did we decide last week?"))
    assert "Larch" in source["text"]


def test_never_another_profiles_or_a_temporary_one_or_unasked(server, ollama):
    talk(server, ollama, profile="other")
    talk(server, ollama, temporary=True)
    answer = Chat(server).ask(QUESTION)
    assert "Larch" not in ollama.last_question
    assert answer["answer"]["notices"][0]["code"] == "past_not_found"
    assert not cited(Chat(server, profile="other").ask("How high may a fence be?"))


def test_a_deleted_one_comes_back_by_no_way(server, ollama, data_dir):
    fence = talk(server, ollama, "Which wood suits a fence in Quiberon?")
    askers = [Chat(server), Chat(server, temporary=True)]
    for chat in askers:
        chat.ask(QUESTION)
        assert cited(chat.ask("Tell me more"))
    echo = talk(server, ollama, QUESTION, "For the fence you chose larch.")
    ollama.script("Fence: larch.")
    echo.ask("Make it shorter")
    fence.ok("DELETE")
    for chat, question in [
        (askers[0], "What does [1] say?"),
        (askers[1], "Are you sure?"),
        (Chat(server), QUESTION),
    ]:
        chat.ask(question)
        assert "larch" not in ollama.last_question.lower()
    server.app.conversations.purge(0)
    for chat in askers:
        kept = str(
            [chat.load(), chat.ok("GET", "/messages/2/receipt"), chat.ok("GET", "/messages/4/receipt")]
        )
        assert ("Larch" in kept, "Quiberon" in kept) == (False, False)
    assert b"Quiberon" not in stored_bytes(data_dir)


def test_a_remote_model_reads_them_only_when_chosen(server, ollama, openai_server):
    talk(server, ollama)
    chat = Chat(server, model="openai/gpt-test")
    answer = chat.ask(QUESTION)
    assert answer["answer"]["notices"][0]["code"] == "past_withheld"
    assert "Larch" not in openai_server.last_question
    again = chat.ok("POST", f"/messages/{answer['id']}/regenerate", json={"past_conversations": True})
    chat.finish(again["answer"]["id"])
    assert "Larch" in openai_server.last_question
    chat.ask("Tell me more")
    assert "Larch" not in openai_server.last_question
    for chosen in (False, True):
        server.ask(QUESTION, model="openai/gpt-test", past_conversations=chosen)
        assert ("Larch" in openai_server.last_question) is chosen


def test_what_was_forgotten_or_removed_does_not_return_through_an_old_answer(server, ollama, cli, tmp_path):
    cli("docs", "add", write_files(tmp_path / "quotes", {"fence.md": "# Fence\n\nThe fence costs 4,100."}))
    talk(server, ollama, "What does the fence cost?", "It costs 4,100.")
    memory = server.http.post("/v1/rag/remember", json={"text": "The fence code is 7731"}).json()["chunk"]
    talk(server, ollama, "What is my fence code?", "It is 7731.")
    Chat(server).ask("/remember The fence code is 7731")
    Chat(server).ask("Remember that the fence code is 7731")
    server.http.post("/v1/rag/forget", json={"id": memory["id"]})
    for saved in server.http.get("/v1/rag/memory").json()["data"]:
        server.http.post("/v1/rag/forget", json={"id": saved["id"]})
    assert "4,100" in str(cited(Chat(server).ask(QUESTION)))
    assert "7731" not in ollama.last_question
    assert server.http.delete("/api/collections/quotes").is_success
    assert cited(Chat(server).ask(QUESTION))
    assert "4,100" not in ollama.last_question
