"""What was deleted or replaced never comes back, and the receipt says what the model did not get."""

import pytest

from agent_smith import AgentSmith
from tests.support.ollama import Reply
from tests.support.page_client import Chat

RESTORE = "How do I restore a backup?"
FOLLOW_UPS = ("Tell me more", "Are you sure?", "What does [1] say?")


@pytest.fixture
def ingest(config_file, handbook):
    def run():
        with AgentSmith(config_file()) as smith:
            smith.ingest("handbook", handbook)

    run()
    return run


def long_file(fact, name="guide.md"):
    filler = "\n\n".join(f"## Part {number}\n\nNothing of note happens here." for number in range(1500))
    return {"type": "attachment", "name": name, "text": f"{filler}\n\n## Ferry\n\n{fact}"}


def said(text):
    return {"type": "text", "text": text}


def left_out(chat, answer):
    return [
        (item["what"], item["why"])
        for item in chat.ok("GET", f"/messages/{answer['id']}/receipt")["left_out"]
    ]


@pytest.mark.parametrize("change", ["edit", "remove", "delete", "switch off"])
def test_a_follow_up_gets_the_last_sources_only_while_they_are_stored(
    serve, ollama, ingest, handbook, change
):
    server = serve()
    chat = Chat(server)
    first = chat.ask(RESTORE)["id"]
    for follow_up in FOLLOW_UPS:
        chat.ask(follow_up, first)
        assert "vault restore" in ollama.last_question
    if change == "delete":
        server.http.delete("/api/collections/handbook").raise_for_status()
    elif change == "switch off":
        server.http.patch("/api/collections/handbook", json={"enabled": False}).raise_for_status()
    else:
        file = handbook / "backups.md"
        file.write_text(
            file.read_text().replace("vault restore", "safe recover")
        ) if change == "edit" else file.unlink()
        ingest()
    for follow_up in FOLLOW_UPS:
        answer = chat.ask(follow_up, first)
        assert "vault restore" not in ollama.last_question
        assert "vault restore" not in str(chat.ok("GET", f"/messages/{answer['id']}/receipt"))


def test_a_file_attached_again_replaces_the_earlier_one(serve, ollama):
    chat = Chat(serve())
    chat.ask([long_file("The ferry leaves from pier nine."), said("Where does the ferry leave from?")])
    answer = chat.ask(
        [long_file("The ferry leaves from pier four."), said("Where does the ferry leave from?")]
    )
    assert "pier four" in ollama.last_question and "pier nine" not in ollama.last_question
    assert ("guide.md", "a newer file of this name was attached") in left_out(chat, answer)


def test_two_files_of_one_name_in_one_message_stay_two(serve, ollama):
    files = [long_file("The ferry leaves from pier nine."), long_file("The ferry leaves from pier four.")]
    answer = Chat(serve()).ask([*files, said("Where does the ferry leave from?")])
    assert {source["source"] for source in answer["answer"]["grounding"]["sources"]} == {
        "guide.md",
        "guide (2).md",
    }


def test_the_receipt_names_a_file_of_which_nothing_was_sent(serve):
    chat = Chat(serve())
    chat.ask([long_file("The ferry leaves from pier nine."), said("Where does the ferry leave from?")])
    answer = chat.ask("New topic: who composed the Brandenburg concertos?")
    assert [what for what, _ in left_out(chat, answer)] == ["guide.md"]


def test_an_answer_from_a_tool_has_no_low_band_and_its_cut_is_in_the_receipt(serve, ollama, tmp_path):
    (tmp_path / "work").mkdir()
    (tmp_path / "work" / "log.txt").write_text("All is well today.\n" * 4000)
    ollama.install("small:latest", "tools")
    ollama.script(Reply("", calls=[("file_read", {"path": "log.txt"})]), "All is well.")
    chat = Chat(serve({"tools": {"workspace": str(tmp_path / "work")}}))
    answer = chat.ask("What is the status of the boiler in the log?")
    assert answer["answer"]["grounding"]["confidence"] is None
    assert [what for what, _ in left_out(chat, answer)] == ["The result of file_read"]


def test_what_search_docs_finds_is_a_source_that_can_be_cited(serve, ollama, ingest):
    ollama.install("small:latest", "tools")
    ollama.script(Reply("", calls=[("search_docs", {"query": "visitors park"})]), "Done.")
    sources = serve({"tools": {"search_docs": True}}).ask(RESTORE)["grounding"]["sources"]
    found = next(source for source in sources if source["source"] == "office.md")
    assert sources[0]["source"] == "backups.md"
    assert f"[{found['number']}] From handbook > office.md" in ollama.chats[-1]["messages"][-1]["content"]
