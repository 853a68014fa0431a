"""What one profile saves, another cannot reach."""

import json

import pytest

from tests.support.ollama import Reply
from tests.support.page_client import Chat
from tests.support.team import add_folder, at_rest, collections, upload

SECRET = "# Launch\n\nThe launch code word of the falcon project is marzipan."
QUESTION = "What is the launch code word of the falcon project?"
SEARCH = Reply("", calls=[("search_docs", {"query": "falcon launch code word"})])


def everything_told(holder, profile, ollama):
    """All that the holder and its model are shown when it asks in every way."""
    ollama.chats.clear()
    ollama.script(SEARCH, "Done.", SEARCH, "Done.")
    chat = Chat(holder, profile)
    answer = chat.ask(QUESTION)
    told = [answer, chat.ok("GET", f"/messages/{answer['id']}/receipt"), holder.ask(QUESTION)]
    told.append(holder.ask(QUESTION, model="builtin/quote"))
    replies = [
        holder.http.get("/api/collections"),
        holder.http.get("/v1/rag/collections"),
        holder.http.post("/v1/rag/search", json={"query": QUESTION}),
        holder.http.post("/v1/rag/search", json={"query": QUESTION, "collection": "other"}),
        holder.http.get("/api/collections/other/files"),
        holder.chat(QUESTION, collections=["other"]),
    ]
    return [json.dumps(one) for one in [*told, *ollama.chats]] + [reply.text for reply in replies]


def test_an_upload_shows_nowhere_for_another_key(red, blue, operator, ollama):
    upload(red, "skunkworks", SECRET, "plans.md")
    assert all("marzipan" in one or "skunkworks" in one for one in everything_told(red, "red", ollama))
    assert "marzipan" in ollama.chats[1]["messages"][-1]["content"]  # through search_docs
    for holder, profile in ((blue, "blue"), (operator, "admin")):
        told = "".join(everything_told(holder, profile, ollama))
        assert [word for word in ("marzipan", "skunkworks", "plans.md") if word in told] == []


def test_anothers_collection_looks_like_one_that_does_not_exist(red, blue):
    def attempts():
        path = "/api/collections/skunkworks"
        replies = [
            blue.http.get(f"{path}/files"),
            blue.http.get(f"{path}/text", params={"source": "notes.md"}),
            blue.http.patch(path, json={"enabled": False}),
            blue.http.post(f"{path}/cancel"),
            blue.http.post(f"{path}/resume"),
            blue.http.delete(f"{path}/files/1"),
            blue.http.delete(path),
            blue.http.post("/v1/rag/search", json={"query": QUESTION, "collection": "skunkworks"}),
            blue.chat(QUESTION, collections=["skunkworks"]),
        ]
        return [(reply.status_code, reply.text) for reply in replies]

    before = attempts()
    made = upload(red, "skunkworks", SECRET)
    assert attempts() == before
    assert {status for status, _ in before} == {404}
    assert at_rest(red)["skunkworks"] == made


def test_each_profile_has_names_of_its_own(red, blue, operator, handbook, ollama, cli):
    upload(red, "notes", SECRET)
    upload(blue, "notes", SECRET.replace("marzipan", "nougat"))
    add_folder(operator, "notes", handbook, shared=True)
    for holder, word, other in ((red, "marzipan", "nougat"), (blue, "nougat", "marzipan")):
        holder.ask("Summarise notes.md, on the falcon launch")
        text = holder.http.get("/api/collections/notes/text?source=notes.md").text
        for told in (ollama.last_question, text):
            assert word in told and other not in told
    exported = cli("docs", "export", "notes", "--profile", "blue").stdout
    assert "nougat" in exported and "marzipan" not in exported and "Heron" not in exported

    reds_file = red.http.get("/api/collections/notes/files").json()["files"][0]["id"]
    assert blue.http.delete(f"/api/collections/notes/files/{reds_file}").status_code == 404
    blue.http.delete("/api/collections/notes").raise_for_status()
    assert [collections(holder)["notes"]["shared"] for holder in (red, blue)] == [False, True]


@pytest.mark.parametrize("name", ["handbook", "php"])
def test_shared_and_shipped_collections_are_read_only(serve, join, handbook, name):
    server = serve({"knowledge": {"shipped": name == "php"}})
    operator, red = join(server, "admin", operator=True), join(server, "red")
    operator.http.post("/api/collections", json={"name": "handbook"}).raise_for_status()  # as the page does
    add_folder(operator, "handbook", handbook, shared=True)
    assert red.http.post("/v1/rag/search", json={"query": "printer print", "collection": name}).json()[
        "results"
    ]
    assert str(handbook) not in red.http.get("/api/collections").text

    path, before = f"/api/collections/{name}", at_rest(operator)
    file = red.http.get(f"{path}/files").json()["files"][0]["id"]
    replies = [
        red.http.patch(path, json={"enabled": False}),
        red.http.patch(path, json={"shared": False}),
        red.http.post(f"{path}/cancel"),
        red.http.post(f"{path}/resume"),
        red.http.delete(f"{path}/files/{file}"),
        red.http.delete(path),
    ]
    assert {reply.status_code for reply in replies} == {403}
    assert red.http.post(f"{path}/upload", files={"files": ("a.md", "Planted.")}).status_code in (403, 409)
    assert red.http.post("/api/collections", json={"name": name}).status_code == 409
    assert at_rest(operator) == before


def test_an_operators_folder_is_private_until_it_is_shared(operator, red, handbook):
    add_folder(operator, "handbook", handbook)
    assert collections(red) == {}
    for shared in (True, False):
        operator.http.patch("/api/collections/handbook", json={"shared": shared}).raise_for_status()
        assert bool(red.http.post("/v1/rag/search", json={"query": "parking"}).json()["results"]) == shared
        assert red.http.get("/api/collections/handbook/skipped").status_code == 403


def test_a_member_cannot_share(red, blue):
    upload(red, "planted", SECRET)
    assert red.http.patch("/api/collections/planted", json={"shared": True}).status_code == 403
    assert collections(blue) == {}


def test_collections_from_before_the_first_key_keep_their_readers(server, join, handbook):
    upload(server, "diary", SECRET)
    add_folder(server, "handbook", handbook, shared=True)
    assert len(server.http.get("/v1/rag/collections?profile_id=work").json()["data"]) == 1
    assert collections(join(server, "red")).keys() == {"handbook"}
    assert collections(join(server, "owner", "default")).keys() == {"diary", "handbook"}


@pytest.mark.parametrize("temporary", [False, True])
def test_conversations_and_their_attachments_stay_in_their_profile(red, blue, operator, temporary):
    chat = Chat(red, "red", temporary)
    parts = [{"type": "attachment", "name": "plans.md", "text": SECRET}, {"type": "text", "text": QUESTION}]
    message = f"/messages/{chat.ask(parts)['id']}"
    before = chat.load()
    attempts = [
        ("GET", "", None),
        ("GET", "/markdown", None),
        ("GET", f"{message}/receipt", None),
        ("GET", f"{message}/events", None),
        ("POST", f"{message}/regenerate", None),
        ("POST", f"{message}/stop", None),
        ("POST", "/messages", {"parent_id": None, "parts": parts}),
        ("PATCH", "", {"title": "Mine"}),
        ("DELETE", "", None),
        ("POST", "/restore", None),
    ]
    for http in (blue.http, operator.http):
        assert {
            http.request(method, chat.path + path, json=body).status_code for method, path, body in attempts
        } == {404}
        assert http.post("/api/prepare", json={"conversation_id": chat.id}).status_code == 404
        for path in ("/api/conversations", "/api/conversations/search?q=falcon", "/api/export"):
            assert chat.id not in http.get(path).raise_for_status().text
    assert chat.load() == before


def test_importing_anothers_export_makes_a_copy(red, blue):
    chat = Chat(red, "red")
    chat.ask("Hello")
    before = chat.load()
    report = blue.http.post("/api/conversations/import", files={"file": red.http.get("/api/export").content})
    assert report.json()["imported"] == 1
    assert chat.load() == before


def test_memories_stay_in_their_profile(red, blue, ollama):
    memory = red.http.post("/v1/rag/remember", json={"text": "My cat is called Marzipan."}).json()["chunk"]
    red.ask("/remember My dog is called Nougat.")
    red.ask("What is my cat called?")
    assert "Marzipan" in ollama.last_question

    told = [blue.ask("What is my cat called?"), ollama.chats[-1], blue.ask("/memories")]
    told.append(blue.http.post("/v1/rag/search", json={"query": "cat dog", "collection": "memory"}).json())
    told.append(blue.http.get("/v1/rag/memory").json())
    assert "Marzipan" not in str(told) and "Nougat" not in str(told)
    assert blue.http.get("/api/profiles").json() == [{"id": "blue", "memories": 0}]
    path = f"/api/memories/{memory['id']}"
    replies = [
        blue.http.post("/v1/rag/forget", json={"id": memory["id"]}),
        blue.http.patch(path, json={"text": "Changed."}),
        blue.http.post(f"{path}/restore"),
    ]
    assert {reply.status_code for reply in replies} == {404}
    assert red.http.get("/v1/rag/memory").json()["data"][0] == memory
