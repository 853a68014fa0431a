import asyncio
import os
import shlex
import sys

import psutil
import pytest

from tests.support.loopback import eventually
from tests.support.processes import has_ended

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the commands are written for sh")

# One child stays in the shell's process group, and one leaves it.
_LEAVER = "import os, time; os.setsid(); print(os.getpid(), flush=True); time.sleep(120)"
FAMILY = (
    f"sleep 120 & echo $! > pids; {shlex.quote(sys.executable)} -Sc '{_LEAVER}' >> pids & echo begun; wait"
)


@pytest.fixture
def shell(make_tools, workspace):
    return lambda **config: make_tools(tools={"workspace": workspace, "shell": True, **config})


def children(workspace):
    file = workspace / "pids"
    return [int(pid) for pid in file.read_text().split()] if file.exists() else []


def test_runs_in_the_workspace_with_no_input(shell, workspace):
    result = shell().run("shell", command="pwd; cat; echo é >&2")
    assert (result.content, result.is_error) == (f"{workspace.resolve()}\né", False)


def test_failures_carry_the_status_and_the_output(shell):
    result = shell().run("shell", command="echo broken; exit 3")
    assert (result.content, result.is_error) == ("Exit status 3.\nbroken", True)
    assert "could not be started" in shell().run("shell", command="a\0b").content


def test_the_environment_holds_no_secret_whatever_its_name(shell, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-first")
    monkeypatch.setenv("DATABASE_URL", "second")
    shown = shell(shell_env={"APP_ENV": "test"}).run("shell", command="env").content
    assert "PATH=" in shown
    assert "APP_ENV=test" in shown
    assert "sk-first" not in shown
    assert "DATABASE_URL" not in shown


def test_a_configured_key_is_hidden_in_the_output(make_tools, workspace):
    (workspace / ".env").write_text("KEY=sk-0123456789")
    tools = make_tools(tools={"workspace": workspace, "shell": True}, server={"api_key": "sk-0123456789"})
    assert tools.run("shell", command="cat .env").content == "KEY=[key]"


def test_the_question_is_the_command_with_nothing_hidden(shell):
    assert shell().question("shell", command="ls -l 'é 日本'\npwd") == "ls -l 'é 日本'\npwd"
    assert shell().question("shell", command="echo a\r\x1b[2Kls\u202e") == "echo a\\r\\x1b[2Kls\\u202e"


def test_a_timeout_kills_the_children_and_keeps_the_output(shell, workspace):
    result = shell(timeout_seconds=4).run("shell", command=FAMILY)
    assert result.content == "Killed after 4 s (tools.timeout_seconds).\nbegun"
    assert children(workspace)
    eventually(lambda: all(map(has_ended, children(workspace))))


def test_cancelling_kills_the_children(shell, workspace):
    tools = shell()
    offer = tools.offer()

    async def stop_midway():
        task = asyncio.create_task(offer.run(tools.call("shell", command=FAMILY)))
        while len(children(workspace)) < 2:
            await asyncio.wait([task], timeout=0.02)
        task.cancel()
        await asyncio.wait([task])

    tools.runner.run(stop_midway())
    eventually(lambda: all(map(has_ended, children(workspace))))


def test_cancelling_while_the_command_starts_kills_its_children(shell, workspace):
    tools = shell()
    offer = tools.offer()

    async def stop_at_once():
        before = set(psutil.Process().children())
        task = asyncio.create_task(offer.run(tools.call("shell", command="sleep 120 & echo $! > pids; wait")))
        while set(psutil.Process().children()) <= before:  # noqa: ASYNC110 - one turn of the loop at a time
            await asyncio.sleep(0)
        eventually(lambda: children(workspace))  # holds the loop, so the tool is still starting
        task.cancel()
        await asyncio.wait([task])

    tools.runner.run(stop_at_once())
    eventually(lambda: has_ended(*children(workspace)))


def test_a_background_child_neither_delays_the_result_nor_stays(shell, workspace):
    assert shell().run("shell", command="sleep 600 & echo $! > pids; echo done").content == "done"
    eventually(lambda: has_ended(*children(workspace)))


def test_long_output_keeps_both_ends_and_endless_output_is_stopped(shell):
    content = shell().run("shell", command="echo first; yes | head -n 200000; echo last").content
    assert (content[:5], content[-4:], "bytes left out" in content) == ("first", "last", True)
    assert shell().run("shell", command="yes").content.startswith("Killed for writing more than 16 MB")
