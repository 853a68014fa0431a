import pytest

from tests.support.loopback import eventually
from tests.support.ollama import Reply
from tests.support.page_client import Chat, text_of
from tests.support.search_engine import SearchEngine


def sent(ollama):
    lines = [message["content"].rpartition("\n")[2] for message in ollama.chats[-1]["messages"][1:]]
    return [line.removeprefix("Question: ") for line in lines]


def test_a_conversation_survives_a_restart(serve, ollama):
    chat = Chat(serve())
    ollama.script(Reply("Lima.", reasoning="Peru, so"))
    answer = chat.ask("What is the capital of Peru?")
    assert answer["parts"] == [{"type": "reasoning", "text": "Peru, so"}, {"type": "text", "text": "Lima."}]
    assert (answer["status"], answer["answer"]["reason"]) == ("complete", "stop")
    chat.server.stop()
    chat.server = serve()
    saved = chat.load()
    assert (saved["title"], saved["messages"][1]) == ("What is the capital of Peru?", answer)
    assert len(ollama.chats) == 1, "a title costs no model call"


def test_edit_and_regenerate_make_branches_that_the_model_sees_one_at_a_time(server, ollama):
    chat = Chat(server)
    ollama.script("a1", "a2", "a2 again", "a2 edited", "a3")
    first = chat.ask("q1")
    second = chat.ask("q2")
    chat.regenerate(second["id"])
    assert sent(ollama) == ["q1", "a1", "q2"]
    chat.ask("q2 edited", parent=first["id"])
    assert sent(ollama) == ["q1", "a1", "q2 edited"]
    chat.ok("PATCH", json={"leaf_id": second["id"]})
    chat.ask("q3")
    assert sent(ollama) == ["q1", "a1", "q2", "a2", "q3"]
    assert [message["parent_id"] for message in chat.load()["messages"]] == [None, 1, 2, 3, 3, 2, 6, 4, 8]


def test_each_conversation_has_its_own_settings(server, ollama):
    ollama.install("deep:latest", "thinking")
    Chat(server, model="ollama/deep:latest", system_prompt="Speak French.", temperature=0, thinking=True).ask(
        "Hi"
    )
    Chat(server, model="ollama/small:latest").ask("Hi")
    tuned, plain = ollama.chats
    assert (tuned["model"], tuned["think"], tuned["options"]["temperature"]) == ("deep:latest", True, 0)
    assert tuned["messages"][0]["content"].endswith("Speak French.")
    assert "French" not in plain["messages"][0]["content"]
    assert "temperature" not in plain["options"]


def test_a_conversation_keeps_the_default_model_it_began_with(server):
    chat = Chat(server)
    chat.ask("/memories")
    assert chat.load()["settings"]["model"] is None
    chat.ask("Hi")
    assert chat.load()["settings"]["model"] == "ollama/small:latest"


def test_attachments_stay_in_the_history_and_an_earlier_source_can_be_asked_about(
    server, ollama, cli, tmp_path
):
    (tmp_path / "boiler.md").write_text("# Boiler\n\nThe boiler pressure must be 1.4 bar.")
    assert cli("--ingest", "--collection", "house", "--source", tmp_path / "boiler.md").returncode == 0
    chat = Chat(server, collections=["house"])
    assert chat.ask("What must the boiler pressure be?")["answer"]["grounding"]["sources"]
    chat.ask("Explain [1]")
    assert "1.4 bar" in ollama.last_question
    chat.ask([{"type": "attachment", "name": "meter.txt", "text": "Reading: 5521"}])
    chat.ask("Thanks")
    assert "Reading: 5521" in ollama.chats[-1]["messages"][-3]["content"]


def test_what_was_typed_with_the_web_off_is_never_searched_for_later(serve):
    with SearchEngine() as engine:
        server = serve({**engine.config, "providers": {"ollama": {"web_search": True}}})
        chat = Chat(server, web_search=False)
        chat.ask("What are the symptoms of gout?")
        chat.ok("PATCH", json={"settings": {}})  # as the provider says
        chat.regenerate(2)
        assert engine.queries == []
        chat.ask("And how is it treated in Norway?")
        chat.ask("What is the wingspan of a barn owl?")
    assert "barn owl" in engine.queries[-1]
    assert not any("gout" in query for query in engine.queries)
    questions = [message for message in chat.load()["messages"] if message["role"] == "user"]
    assert [question["private"] for question in questions] == [True, False, False]


def test_a_web_that_is_off_by_default_counts_too_until_the_user_asks_again_with_it_on(serve):
    with SearchEngine() as engine:
        chat = Chat(serve({**engine.config, "providers": {"ollama": {"web_search": False}}}))
        chat.ask("What is the wingspan of a barn owl?")
        assert (chat.load()["messages"][0]["private"], engine.queries) == (True, [])
        chat.ok("PATCH", json={"settings": {"web_search": True}})
        assert chat.regenerate(2)["answer"]["grounding"]["web"]["status"] == "ok"


def test_reasoning_that_only_shows_at_its_end_is_saved_apart(server, ollama):
    ollama.script(Reply(["plan</th", "ink>Answer"]))
    assert [(part["type"], part["text"]) for part in Chat(server).ask("Hi")["parts"]] == [
        ("reasoning", "plan"),
        ("text", "Answer"),
    ]


def test_a_failure_is_saved_with_its_text_and_can_be_retried(server, ollama):
    chat = Chat(server)
    ollama.script(Reply("Half an", ending="silent"), Reply("Cut", finish="length"))
    broken = chat.ask("Hi")
    assert (broken["status"], text_of(broken)) == ("failed", "Half an")
    assert broken["answer"]["error"]["message"]
    assert chat.regenerate(broken["id"])["answer"]["reason"] == "length"
    assert "absent" in Chat(server, model="ollama/absent").ask("Hi")["answer"]["error"]["message"]


def test_a_draft_is_read_ahead_as_it_will_be_sent(serve, ollama):
    server = serve({"web": {}, "providers": {"ollama": {"web_search": False}}})  # so `http` is on offer
    ollama.install("able:latest", "tools")
    settings = {"model": "ollama/able:latest", "system_prompt": "Be terse."}

    def read_ahead(text, **draft):
        body = {**draft, "parts": [{"type": "text", "text": text}]}
        assert server.http.post("/api/prepare", json=body).status_code == 204
        return eventually(lambda: [read for read in ollama.read_aheads if text in str(read)])[0]

    chat = Chat(server, **settings)
    for text, draft in [
        ("Hello", {"settings": settings}),
        ("Thanks", {"conversation_id": chat.id, "parent_id": 2}),
    ]:
        read = read_ahead(text, **draft)
        chat.ask(text)
        assert (read["messages"], read["tools"]) == (ollama.chats[-1]["messages"], ollama.chats[-1]["tools"])
    assert len(chat.load()["messages"]) == 4


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "fault"),
    [
        ("POST", "/messages", '{"parent_id": null, "parts": [{"type": "text", "text": " "}]}', 400, "empty"),
        (
            "POST",
            "/messages",
            '{"parent_id": 9, "parts": [{"type": "text", "text": "a"}]}',
            404,
            "no message 9",
        ),
        ("POST", "/messages", '{"parent_id": null, "parts": [{"type": "tool_call"}]}', 400, "parts"),
        ("POST", "/messages", '{"parent_id": null, "parts": [{"type": "text", "text": "\\ud83d"}]}', 400, ""),
        ("POST", "/messages/9/regenerate", "", 404, "no message 9"),
        ("GET", "/messages/9/events", "", 404, "no message 9"),
        ("GET", f"/messages/{10**30}/receipt", "", 400, "message_id"),
        ("PATCH", "", '{"title": " \\n "}', 400, "title"),
        ("PATCH", "", '{"title": "\\ud83d"}', 400, ""),
        ("PATCH", "", '{"leaf_id": 9}', 404, "no message 9"),
        ("PATCH", "", '{"settings": {"temperature": 9}}', 400, "temperature"),
        ("PATCH", "", '{"settings": {"websearch": false}}', 400, "websearch"),
    ],
)
def test_bad_input_is_refused_by_name_and_changes_nothing(server, method, path, body, status, fault):
    chat = Chat(server)
    before = chat.load()
    response = chat.request(method, path, content=body, headers={"content-type": "application/json"})
    assert response.status_code == status
    assert fault in response.json()["error"]["message"]
    assert chat.load() == before


def test_the_stream_is_a_tagged_union_in_the_openapi_document(server):
    document = server.http.get("/openapi.json").json()
    route = document["paths"]["/api/conversations/{conversation_id}/messages/{message_id}/events"]["get"]
    assert route["responses"]["200"]["content"]["text/event-stream"]["schema"]["$ref"].endswith(
        "/AnswerEvent"
    )
    tags = document["components"]["schemas"]["AnswerEvent"]["discriminator"]["mapping"]
    assert {"started", "text", "approval", "decided", "ended"} <= tags.keys()
