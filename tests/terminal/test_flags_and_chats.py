"""Attachments, instructions, JSON, and saved conversations, as a script uses them."""

import base64
import json
import sys

import pytest

from tests.support.ollama import Reply
from tests.support.page_client import Chat

PNG = b"\x89PNG\r\n\x1a\n" + bytes(40)


def test_files_images_and_instructions_reach_the_model(cli, ollama, tmp_path):
    ollama.install("small:latest", "vision")
    (tmp_path / "a.html").write_text("<p>The code is <b>4711</b>.</p>")
    (tmp_path / "b.txt").write_text("Le café ferme à six heures.", encoding="utf-16")
    (tmp_path / "photo").write_bytes(PNG)
    files = ("-a", "a.html", "--attach", "b.txt", "-a", "photo")
    done = cli(*files, "--system", "Speak French.", "--prompt", "What is here?", stdin="piped too")
    assert (done.returncode, done.stdout) == (0, "Hello from the model.\n")
    system, question = ollama.chats[0]["messages"]
    assert system["content"].endswith("Speak French.")
    assert all(text in question["content"] for text in ("a.html", "4711", "Le café ferme", "piped too"))
    assert question["images"] == [base64.b64encode(PNG).decode()]


@pytest.mark.parametrize(
    ("name", "said"),
    [("absent.txt", "No such file"), (".", "folder"), ("empty.txt", "no text"), ("photo.png", "cannot see")],
)
def test_a_file_that_cannot_be_attached_stops_the_question(cli, ollama, tmp_path, name, said):
    (tmp_path / "empty.txt").touch()
    (tmp_path / "photo.png").write_bytes(PNG)
    done = cli("-a", name, "--prompt", "What is this?", "--json")
    assert (done.returncode, done.stdout, ollama.chats) == (1, "", [])
    assert said in done.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="a backslash parts folders there")
def test_an_attachment_goes_with_one_message_however_its_path_is_written(cli, ollama, tmp_path):
    for name in ("it's a.txt", "b b.txt", "c c.txt", "d.txt"):
        (tmp_path / name).write_text(f"Inside {name}")
    lines = ["/attach d.txt", "/detach", "/attach it's a.txt", r"/attach b\ b.txt", "/attach 'c c.txt'"]
    assert cli(stdin="\n".join([*lines, "one", "two"])).returncode == 0
    first, second = (chat["messages"][-1]["content"] for chat in ollama.chats)
    assert (first.count("Inside"), "d.txt" in first, "Inside" in second) == (3, False, False)


def test_json_holds_the_answer_and_what_it_rests_on(cli, ollama, handbook):
    cli("--ingest", "--collection", "manual", "--source", handbook)
    ollama.script(Reply("Run `vault restore` [1]", reasoning="Hm.", finish="length"))
    done = cli("--prompt", "How do I restore a backup?", "--json")
    answer = json.loads(done.stdout)
    assert (done.returncode, done.stderr, answer["finish_reason"]) == (3, "", "length")
    assert (answer["text"], answer["reasoning"]) == ("Run `vault restore` [1]", "Hm.")
    assert (answer["model"], answer["usage"]["completion_tokens"]) == ("ollama/small:latest", 4)
    assert answer["grounding"]["sources"][0]["source"] == "backups.md"


def test_each_line_of_a_pipe_gets_one_line_of_json(cli, ollama):
    ollama.script("One\ntwo.", Reply(status=400, error="No."), "Three.")
    done = cli("--json", stdin="a\n/think off\nb\nc\n")
    said = [line.get("text") or line["error"]["code"] for line in map(json.loads, done.stdout.splitlines())]
    assert (done.returncode, said) == (1, ["One\ntwo.", "Thinking is off.", "invalid_request", "Three."])


@pytest.mark.parametrize("flags", [("--json", "--stream", "--prompt", "x"), ("--serve", "--system", "x")])
def test_flags_that_do_not_go_together_are_refused(cli, flags):
    assert cli(*flags).returncode == 2


def test_conversations_are_listed_found_and_reopened_within_their_profile(serve, cli, ollama):
    server = serve()
    owls, bread, foreign = Chat(server, system_prompt="Be brief."), Chat(server), Chat(server, "other")
    for chat, question in ((owls, "About owls"), (bread, "About bread"), (foreign, "About secrets")):
        chat.ask(question)
    rows = [line.split("  ") for line in cli("chats").stdout.splitlines()]
    assert [(row[0], row[2]) for row in rows] == [(bread.id, "About bread"), (owls.id, "About owls")]
    assert [found["id"] for found in json.loads(cli("chats", "owls", "--json").stdout)] == [owls.id]
    done = cli(stdin=f"/open 1\n/open {foreign.id}\n/chats owls\n/open 1\nAnd more?\n")
    assert (done.returncode, done.stderr.count("agent-smith:")) == (1, 2)
    assert ollama.chats[-1]["messages"][0]["content"].endswith("Be brief.")
    assert len(owls.load()["messages"]) == 4


def test_more_passes_over_memory_commands_to_the_last_question(cli, ollama):
    done = cli(stdin="/more\nWho built the bridge?\n/remember I live in Oslo\n/more\n")
    assert "no answer yet" in done.stderr
    assert done.stdout.count("Remembered") == 1
    assert len(ollama.chats) == 2
    assert ollama.last_question.endswith("Who built the bridge?")
