"""The command, as scripts use it."""

import json
import signal
import socket
import subprocess
import sys

import httpx2
import pytest

from tests.support.loopback import eventually
from tests.support.ollama import Reply
from tests.support.processes import has_ended


@pytest.mark.parametrize("flags", [[], ["--stream"]])
def test_only_the_answer_goes_to_standard_output(cli, handbook, flags):
    assert cli("--ingest", "--collection", "handbook", "--source", handbook).returncode == 0
    done = cli("--prompt", "How do I restore a backup?", *flags)
    assert (done.returncode, done.stdout) == (0, "Hello from the model.\n")
    assert "[1] handbook/backups.md" in done.stderr
    assert "backups.md" not in cli("--prompt", "How do I restore a backup?", "--no-rag").stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_piped_input_joins_the_prompt(cli, ollama, encoding):
    cli("--prompt", "review this", stdin="- café\r\n+ 喫茶店\r\n".encode(encoding))
    assert ollama.last_question == '<file name="piped input">\n- café\n+ 喫茶店\n\n</file>\n\nreview this'


@pytest.mark.parametrize(("flags", "printed"), [([], ""), (["--stream"], "Half an\n")])
def test_a_broken_answer_is_a_failure(cli, ollama, flags, printed):
    ollama.script(Reply("Half an", ending="silent"))
    done = cli("--prompt", "hello", *flags)
    assert (done.returncode, done.stdout) == (1, printed)
    assert done.stderr == "agent-smith: ollama stopped before the answer was complete.\n"


def test_why_passes_over_memory_commands(cli):
    done = cli(stdin="/remember I like tea\n/why\nName a heron\n/Remember I like cake\n/why\n")
    assert done.stderr.count("There is no answer yet.") == 1
    assert done.stdout.count("Remembered") == 2
    assert "Name a heron" in done.stdout.partition("Prompt sent to ollama/")[2]


@pytest.mark.parametrize("flags", [["--prompt", "hello"], ["--prompt", "hello", "--stream"], []])
def test_an_answer_cut_by_the_length_limit_is_printed_and_has_its_own_status(cli, ollama, flags):
    ollama.script(Reply("And then", finish="length"), "Whole.")
    done = cli(*flags, stdin="hello\nand again\n")
    assert (done.returncode, done.stdout.splitlines()[0]) == (3, "And then")
    assert "incomplete" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        (["what is this"], 2, 'write --prompt "QUESTION"'),
        (["--prompt", "hi", "--workspace", "gone"], 2, "--workspace: gone is not a folder"),
        (["--prompt", "What is a heron?", "--collection", "gone"], 1, "no collection named 'gone'"),
        (["export", "chat.md"], 1, "--conversation last"),
    ],
)
def test_a_mistaken_command_is_told_its_fix(cli, arguments, status, said):
    done = cli(*arguments)
    assert (done.returncode, done.stdout) == (status, "")
    assert said in done.stderr


def test_no_model_counts_as_success_unless_one_was_asked_for(cli, ollama):
    ollama.stop()
    done = cli("--prompt", "hello")
    assert (done.returncode, done.stdout.startswith("No language model is connected")) == (0, True)
    for flags in (["--model", "small"], ["--provider", "ollama"]):
        done = cli("--prompt", "hello", *flags)
        assert (done.returncode, done.stdout, "Cannot reach ollama" in done.stderr) == (1, "", True)


def test_provider_and_model_flags(cli, openai_server):
    config = {"providers": {"lab": {"kind": "openai", "base_url": openai_server.base_url}}}
    for flags in (
        ["--provider", "lab"],
        ["--model", "lab/one"],
        ["--provider", "lab", "--model", "ollama/two"],
    ):
        assert cli("--prompt", "hello", *flags, config=config).returncode == 0
    assert [chat["model"] for chat in openai_server.chats] == ["gpt-test", "one", "ollama/two"]


def test_lines_from_a_pipe_are_one_conversation(cli, ollama):
    ollama.install("other:1b")
    ollama.script("One.", "Two.", "Three.")
    done = cli(stdin="hello\n\nthanks\n/new\n/model other:1b\n/nonsense\nhi\n")
    assert done.stdout == "One.\nTwo.\nStarted a new conversation.\nNow talking to ollama/other:1b.\nThree.\n"
    assert [(chat["model"], len(chat["messages"])) for chat in ollama.chats] == [
        ("small:latest", 2),
        ("small:latest", 4),
        ("other:1b", 2),
    ]
    assert (done.returncode, done.stderr) == (1, "agent-smith: There is no /nonsense. Try /help.\n")


def test_a_conversation_from_the_page_can_be_continued(serve, cli, ollama):
    http = serve().http
    url = f"/api/conversations/{http.post('/api/conversations', json={}).json()['id']}"
    http.post(f"{url}/messages", json={"parent_id": None, "parts": [{"type": "text", "text": "hello"}]})
    http.get(f"{url}/messages/2/events")
    assert cli("--continue", "--prompt", "thanks").returncode == 0
    assert [message["content"] for message in ollama.chats[-1]["messages"][1:]] == [
        "hello",
        "Hello from the model.",
        "thanks",
    ]
    assert len(http.get(url).json()["messages"]) == 4


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--serve", "--addr", "0.0.0.0:0"], "server.api_key"),
        (["--serve", "--addr", "9090"], "is not HOST:PORT"),
        (["--ingest"], "--ingest needs --collection NAME and --source PATH"),
        (["--prompt", " "], "--prompt is empty"),
        (["--prompt", "hi", "--provider", "nope"], "There is no provider nope"),
    ],
)
def test_bad_flags_name_the_fix(cli, flags, said):
    done = cli(*flags)
    assert done.returncode != 0
    assert said in done.stderr and "Traceback" not in done.stderr


def test_a_port_in_use_is_reported(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Choose another with --addr" in cli("--serve", "--addr", f":{taken.getsockname()[1]}").stderr


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGTERM")
def test_a_bare_port_means_loopback_and_the_server_stops_cleanly(command, ollama, data_dir):
    ollama.default = Reply(status=403, error="not today")
    arguments = command("--serve", "--addr", ":0", config={"logging": {"format": "json"}})
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as server:
        try:
            greeting = json.loads(server.stderr.readline())["message"]
            url, folder = (line.split()[-1] for line in greeting.splitlines())
            assert (url.rpartition(":")[0], folder) == ("http://127.0.0.1", str(data_dir))
            with httpx2.Client(base_url=url, trust_env=False, timeout=60) as http:
                assert http.get("/healthz").json() == {"status": "ok"}
                http.post("/v1/chat/completions", json={"messages": [{"role": "user", "content": "hi"}]})
        finally:
            server.send_signal(signal.SIGTERM)
        assert "ollama: not today" in [json.loads(line)["message"] for line in server.stderr]
    assert server.returncode == 0


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize(("ending", "status"), [("TERM", 143), ("HUP", 129), ("KILL", -9)])
def test_being_ended_just_as_a_tool_starts_takes_its_command_along(command, ollama, handbook, ending, status):
    ollama.install("small:latest", "tools")
    ends_its_caller = f"sleep 120 & echo $$ $! > pids; kill -s {ending} $PPID; exec sleep 120"
    ollama.script(Reply("", calls=[("shell", {"command": ends_its_caller})]))
    tools = {"workspace": str(handbook), "shell": True, "trusted": ["shell"]}
    done = subprocess.run(
        command("--prompt", "hello", config={"tools": tools}),
        stdin=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),  # the tests may run under nohup
    )
    assert (done.stderr, done.returncode) == (b"", status)
    eventually(lambda: all(has_ended(int(pid)) for pid in (handbook / "pids").read_text().split()))
