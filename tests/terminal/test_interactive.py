"""The command in a pseudo-terminal, as a person uses it."""

import os
import sys
import threading

import pytest

from tests.support.loopback import eventually
from tests.support.ollama import Reply

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
UP = "\x1b[A"


@pytest.fixture
def config():
    return None


@pytest.fixture
def terminal(command, config, ollama, tmp_path):
    import pexpect

    if config:
        ollama.install("small:latest", "tools")
    program, *arguments = command(config=config)
    environment = {**os.environ, "TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}
    with pexpect.spawn(
        program, arguments, cwd=tmp_path, env=environment, encoding="utf-8", timeout=60
    ) as child:
        child.expect("Ctrl-D to leave")
        yield child


def enter(terminal, line):
    terminal.expect("›")
    terminal.send(f"{line}\r")


def test_markdown_is_rendered_and_the_model_cannot_drive_the_terminal(terminal, ollama):
    ollama.script("Use **bold** and List<String>.\x1b]0;owned\x07\n\n2*3*4, x**2*y**2, __init__ TheEnd")
    enter(terminal, "hello")
    terminal.expect("TheEnd")
    assert "\x1b[1mbold\x1b[0m and List<String>." in terminal.before
    assert "2*3*4, x**2*y**2, __init__" in terminal.before
    assert "\x1b]0;" not in terminal.before
    assert "]0;owned\r\n" in terminal.before  # with no spaces up to the edge


def test_text_before_a_lone_closing_think_tag_is_redrawn_as_reasoning(terminal, ollama):
    ollama.script("First idea.\n\nSecond idea.</think>Say `</think>` once.\n\nTheEnd")
    enter(terminal, "hello")
    terminal.expect("TheEnd")
    reasoning, answer = terminal.before.split("\x1b[2;3m", 1)[1].rsplit("Second idea.", 1)
    assert "First idea." in reasoning
    assert answer.partition("Say ")[0].count("think>") == 0
    assert "</think>" in answer


def test_ctrl_c_stops_the_answer_history_recalls_and_ctrl_d_leaves(terminal, ollama):
    ollama.script(Reply("tick " * 9000, gap=0.05), "Again.")
    enter(terminal, "hello")
    terminal.expect("tick tick")
    terminal.sendintr()
    terminal.expect("Stopped.")
    eventually(lambda: ollama.cancelled)
    enter(terminal, UP)
    terminal.expect("Again.")
    assert [message["content"][:5] for message in ollama.chats[-1]["messages"][1:]] == [
        "hello",
        "tick ",
        "hello",
    ]
    enter(terminal, "/why")
    terminal.expect("Left this machine:\\s+nothing")
    terminal.expect("›")
    terminal.sendeof()
    terminal.read()
    assert terminal.wait() == 0


def test_a_think_tag_that_the_answer_talks_about_stays_in_it(terminal, ollama):
    ollama.script(Reply(["Reasoning ends with\n", "</think>", " and then TheEnd"], gap=0.02))
    enter(terminal, "hello")
    terminal.expect("TheEnd")
    assert "\x1b[2;3m" not in terminal.before
    assert "</think> and then" in terminal.before


@pytest.mark.parametrize("config", [{"tools": {"shell": True, "workspace": ["."]}}])
def test_a_yes_typed_ahead_approves_nothing(terminal, ollama, tmp_path):
    typed = threading.Event()
    calls = [("shell", {"command": f"echo hi > {name}.txt"}) for name in ("ahead", "seen", "twice")]
    ollama.script(Reply("Let me see.", calls=calls, gate=typed), "TheEnd")
    enter(terminal, "hello\ry")
    terminal.expect("Let")
    terminal.send("y\ry")
    typed.set()
    for reply in ("\r", "y\ry\r", "n\r"):
        terminal.expect("The model asks")
        terminal.expect("Allow once")
        terminal.send(reply)
    terminal.expect("TheEnd")
    assert [file.name for file in tmp_path.glob("*.txt")] == ["seen.txt"]


def test_a_file_is_attached_with_tab_and_a_conversation_is_reopened(terminal, ollama, tmp_path):
    (tmp_path / "door code.txt").write_text("The door code is 4711.")
    ollama.script("It is **4711**.", "Welcome.")
    terminal.expect("›")
    terminal.send("/attach doo\t")
    terminal.expect("code.txt")
    terminal.send("\r")
    terminal.expect("Attached to your next message: door code.txt")
    enter(terminal, "What is the code?")
    terminal.expect("It is")
    assert "4711" in ollama.last_question
    enter(terminal, "/new")
    terminal.expect("Started")
    enter(terminal, "/chats")
    terminal.expect(r"1  [-\d]+ [:\d]+  What is the code")
    enter(terminal, "/open 1")
    terminal.expect("Continuing")
    terminal.expect("It is")
    enter(terminal, "Thanks")
    terminal.expect("Welcome")
    assert [str(message).count("door code is") for message in ollama.chats[-1]["messages"]] == [0, 1, 0, 0]


def test_remember_in_plain_words_asks_first(terminal, cli):
    for fact, reply, outcome in (("I row", "n", "Nothing was saved"), ("I sail", "y", "Remembered as")):
        enter(terminal, f"Remember that {fact} on Sundays")
        terminal.expect(r"this\?.*\[y/N\]")
        terminal.send(f"{reply}\r")
        terminal.expect(outcome)
    saved = cli("memory", "list").stdout
    assert ("I sail on Sundays" in saved, "I row" in saved) == (True, False)


def test_past_lets_a_remote_model_read_earlier_conversations(command, openai_server):
    import pexpect

    remote = {"providers": {"openai": {"base_url": openai_server.base_url, "remote": True}}}
    program, *arguments = command("--model", "openai/gpt-test", config=remote)
    environment = {**os.environ, "TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}
    with pexpect.spawn(program, arguments, env=environment, encoding="utf-8", timeout=60) as terminal:
        for line, shown in (
            ("Which wood suits a fence?", "from the model"),
            ("/new", "Started"),
            ("What did we decide about the fence?", "/past sends"),
        ):
            enter(terminal, line)
            terminal.expect(shown)
        assert "Which wood" not in openai_server.last_question
        enter(terminal, "/past")
        terminal.expect("Confidence")
        assert "--continue" in terminal.before
        assert "Which wood" in openai_server.last_question
