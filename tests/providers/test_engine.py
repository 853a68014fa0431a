"""The built-in engine, running a tiny model for real."""

import json
import os
import subprocess

import httpx2
import psutil
import pytest

from agent_smith.providers.builtin.installed import models_folder
from tests.support import tiny_model
from tests.support.loopback import eventually
from tests.support.tiny_model import ANSWER, ENDLESS

MODEL = "builtin/tiny"
ROOMY = {"providers": {"builtin": {"context_length": 1 << 16}}}  # so that an endless answer lasts

pytestmark = pytest.mark.usefixtures("tiny")


@pytest.fixture
def tiny(tmp_path):
    return tiny_model.install(tmp_path / "tiny.gguf")


def engines(parent=None):
    def is_engine(process):
        try:
            return process.cmdline()[-1:] == ["agent_smith.providers.builtin.worker"]
        except psutil.Error:
            return False

    return list(filter(is_engine, psutil.Process(parent).children(recursive=True)))


def text_of(answer):
    return answer["choices"][0]["message"]["content"]


def endless(server):
    body = {"model": MODEL, "messages": [{"role": "user", "content": ENDLESS}], "stream": True}
    return server.http.stream("POST", "/v1/chat/completions", json=body)


def describe_as(**changes):
    file = models_folder() / "tiny" / "model.json"
    file.write_text(json.dumps({**json.loads(file.read_text()), **changes}))


def test_it_answers_by_default_only_where_ollama_does_not(serve, ollama):
    assert serve().ask("hello")["model"] == "ollama/small:latest"
    ollama.stop()
    answer = serve().ask("hello")
    assert (answer["model"], text_of(answer)) == (MODEL, ANSWER)


def test_it_starts_when_asked_and_leaves_when_idle(serve):
    server = serve({"providers": {"builtin": {"keep_alive": 0}}})
    for path in ("/v1/models", f"/v1/models/{MODEL}", "/api/providers"):
        assert MODEL in server.http.get(path).text
    assert not engines()
    for _ in range(2):
        assert text_of(server.ask("hello", model=MODEL)) == ANSWER
        eventually(lambda: not engines())


def test_it_answers_only_agent_smith_and_ends_with_the_server(serve):
    server = serve()
    server.ask("hello", model=MODEL)
    (engine,) = engines()
    (address,) = [socket.laddr for socket in engine.net_connections() if socket.status == psutil.CONN_LISTEN]
    assert address.ip == "127.0.0.1"
    asked = httpx2.post(f"http://127.0.0.1:{address.port}/completion", json={"prompt": "a"}, trust_env=False)
    assert asked.status_code == 401
    server.stop()
    assert not engines()


def test_it_dies_with_a_parent_that_is_killed(command):
    arguments = command("--model", MODEL, "--stream", "--prompt", ENDLESS, config=ROOMY)
    with subprocess.Popen(arguments, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as parent:
        assert os.read(parent.stdout.fileno(), 1)
        (engine,) = engines(parent.pid)
        parent.kill()

    def has_ended():
        try:
            return engine.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    eventually(has_ended)


def test_a_change_of_settings_leaves_one_engine(serve):
    server, seen = serve(), []
    for changes in ({}, {"allow_documents": True}, {"context_length": 4096}):
        server.http.put("/api/providers/builtin", json=changes).raise_for_status()
        server.ask("hello", model=MODEL)
        (engine,) = engines()
        seen.append(engine.pid)
    assert seen[0] == seen[1] != seen[2]


def test_an_idle_model_makes_room_only_where_memory_is_short(serve, tmp_path, monkeypatch):
    for name in ("second", "third"):
        tiny_model.install(tmp_path / f"{name}.gguf")
    server = serve()
    for model in (MODEL, "builtin/second"):
        server.ask("hello", model=model)
    assert len(engines()) == 2
    full = psutil.virtual_memory()._replace(available=0)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: full)
    assert text_of(server.ask("hello", model="builtin/third")) == ANSWER
    assert len(engines()) == 1


def test_a_crash_costs_one_answer(serve):
    server = serve(ROOMY)
    with endless(server) as response:
        lines = response.iter_lines()
        next(line for line in lines if "and more" in line)
        engines()[0].kill()
        assert "Ask again to restart it" in "".join(lines)
    assert text_of(server.ask("hello", model=MODEL)) == ANSWER


def test_answers_that_are_stopped_make_room(serve):
    server = serve(ROOMY)
    for _ in range(8):  # more than there are slots
        with endless(server) as response:
            next(line for line in response.iter_lines() if "and more" in line)
    assert text_of(server.ask("hello", model=MODEL)) == ANSWER


def test_a_model_that_is_too_large_or_damaged_says_so(serve, tiny):
    server = serve()
    describe_as(size=10**15)
    error = server.chat("hello", model=MODEL).json()["error"]
    assert (error["code"], "smaller model" in error["message"]) == ("model_too_large", True)
    describe_as(size=tiny.size)
    tiny.path.write_bytes(tiny.path.read_bytes()[:20_000])
    assert "pull it again" in server.chat("hello", model=MODEL).json()["error"]["message"]


def test_conversations_that_take_turns_keep_their_caches(serve):
    server = serve({"agent": {"read_ahead": False, "system_prompt": "Be brief. " * 150}})
    answered = [{"role": "assistant", "content": ANSWER}, {"role": "user", "content": "And then?"}]
    chats = [[{"role": "user", "content": f"{name} " * 60}, *answered] for name in ("red", "green", "blue")]
    for turn in range(3):
        for messages in chats:
            usage = server.ask(messages, model=MODEL)["usage"]
            unread = usage["prompt_tokens"] - usage["prompt_tokens_details"]["cached_tokens"]
            assert unread < 240 if turn else unread > 240  # a token is a byte here
            messages += answered
        for number in range(4):
            server.ask(f"A question on the side, number {number}", model=MODEL)


def test_a_long_question_is_cut_by_the_engines_own_count(serve):
    answer = serve().ask("word " * 1620, model=MODEL)  # far more tokens here than any estimate
    assert [notice["code"] for notice in answer["notices"]] == ["message_cut"]
    assert 8192 * 0.6 < answer["usage"]["prompt_tokens"] < 8192 * 0.85


def test_a_draft_is_read_ahead(serve, monkeypatch):
    read = []
    monkeypatch.setattr("agent_smith.providers.openai._usage", read.append)
    server, draft = serve(), "What is the capital of France, and why? " * 4
    server.http.post(
        "/api/prepare", json={"parts": [{"type": "text", "text": draft}], "settings": {"model": MODEL}}
    )
    eventually(lambda: read)
    server.ask(draft, model=MODEL)
    assert read[1]["prompt_tokens"] - read[1]["prompt_tokens_details"]["cached_tokens"] < 5


def test_json_follows_its_schema(serve):
    schema = {"type": "object", "properties": {"size": {"enum": ["s", "m"]}}, "required": ["size"]}
    wanted = {"type": "json_schema", "json_schema": {"name": "shirt", "schema": schema}}
    answer = serve().ask("hello", model=MODEL, response_format=wanted, max_tokens=200, seed=1)
    assert json.loads(text_of(answer))["size"] in ("s", "m")
