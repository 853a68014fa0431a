"""Tools, MCP and thinking on a model that was trained for them: built in, and through a real Ollama."""

import json
import os
import sys
from pathlib import Path

import pytest

from agent_smith.providers.builtin.installed import models_folder
from tests.support.page_client import Chat, text_of, until

pytestmark = [pytest.mark.real_model, pytest.mark.timeout(1800)]
URL = os.environ.get("TEST_OLLAMA_URL", "")
NAME = os.environ.get("TEST_MODEL", "granite-4.0-350m")
PULLED_INTO = models_folder()  # by scripts/real_ollama.py

everywhere = pytest.mark.parametrize("provider", ["builtin", "ollama", "compatible"])
WEATHER = {
    "name": "get_weather",
    "description": "The weather in a city now.",
    "parameters": {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]},
}


@pytest.fixture
def serve(serve):
    def start(config):
        server = serve(config)
        server.http.timeout = 900  # the larger model may think for minutes
        return server

    return start


@pytest.fixture
def config(monkeypatch):
    monkeypatch.setenv("AGENT_SMITH_MODELS", str(PULLED_INTO))
    providers = {"ollama": {"base_url": URL}, "compatible": {"kind": "openai", "base_url": f"{URL}/v1"}}
    return {"providers": providers, "agent": {"read_ahead": False, "temperature": 0}}


def test_a_cited_answer_with_nothing_else_installed(cli, serve, config, handbook):
    config["providers"] = {"ollama": {"base_url": "http://127.0.0.1:1"}, "builtin": {"model": NAME}}
    assert cli("--ingest", "--collection", "manual", "--source", handbook, config=config).returncode == 0
    done = cli("--prompt", "How do I restore a backup?", config=config)
    assert "vault restore" in done.stdout
    assert "[1] manual/" in done.stderr
    answer = serve(config).ask("How do I restore a backup?")
    assert answer["model"] == f"builtin/{NAME}"
    assert "vault restore" in answer["choices"][0]["message"]["content"]
    assert answer["grounding"]["sources"][0]["source"] == "backups.md"


@everywhere
def test_it_reads_a_file(serve, config, tmp_path, provider):
    (workspace := tmp_path / "workspace").mkdir()
    (workspace / "door.txt").write_text("The door code is 4711.")
    server = serve({**config, "tools": {"workspace": str(workspace), "http": False}})
    answer = Chat(server, model=f"{provider}/{NAME}").ask(
        "Read the file door.txt, and tell me the door code."
    )
    assert [part["type"] for part in answer["parts"]][-3:] == ["tool_call", "tool_result", "text"], answer
    assert "4711" in text_of(answer)


@everywhere
def test_it_calls_an_mcp_server_once_that_is_allowed(serve, config, provider):
    script = Path(__file__).parents[1] / "tools" / "notes_server.py"
    notes = {"command": sys.executable, "args": [str(script)], "startup_seconds": 120}
    chat = Chat(serve({**config, "mcp_servers": {"notes": notes}}), model=f"{provider}/{NAME}")
    number = chat.send("Use the add tool to add 48213 and 90417.")
    with chat.following(number) as events:
        approval = until(events, "approval")
        assert approval["name"] == "notes__add"
        chat.decide(number, approval, allow=True)
        answer = until(events, "ended")["message"]
    assert "138630" in text_of(answer).replace(",", ""), answer


@everywhere
def test_it_calls_a_clients_tool_and_uses_the_result(serve, config, provider):
    server = serve(config)
    asked = {"model": f"{provider}/{NAME}", "tools": [{"type": "function", "function": WEATHER}]}
    messages = [{"role": "user", "content": "What is the weather in Oslo?"}]
    reply = server.ask(messages, **asked)["choices"][0]["message"]
    assert reply.get("tool_calls"), reply
    (call,) = reply["tool_calls"]
    assert json.loads(call["function"]["arguments"]) == {"city": "Oslo"}
    messages += [reply, {"role": "tool", "tool_call_id": call["id"], "content": "Snow, -17 degrees"}]
    assert "17" in server.ask(messages, **asked)["choices"][0]["message"]["content"]


@pytest.mark.parametrize("provider", ["builtin", "ollama"])
def test_it_can_be_made_to_call_a_tool(serve, config, provider):
    tools = [
        {"type": "function", "function": {**WEATHER, "name": name}} for name in ("get_weather", "get_wind")
    ]
    forced = {"type": "function", "function": {"name": "get_wind"}}
    server = serve(config)
    for choice, name in ((forced, "get_wind"), ("required", "get_weather")):
        asked = {"model": f"{provider}/{NAME}", "tools": tools, "tool_choice": choice}
        (call,) = server.ask("What is the weather in Oslo?", **asked)["choices"][0]["message"]["tool_calls"]
        assert call["function"] == {"name": name, "arguments": '{"city":"Oslo"}'}


@everywhere
def test_json_follows_its_schema(serve, config, provider):
    wanted = {"type": "json_schema", "json_schema": {"name": "place", "schema": WEATHER["parameters"]}}
    answer = serve(config).ask(
        "Ann lives in Oslo. Where does she live?", model=f"{provider}/{NAME}", response_format=wanted
    )
    assert json.loads(answer["choices"][0]["message"]["content"])["city"] == "Oslo"


@everywhere
def test_thinking_is_kept_apart_from_the_answer_and_only_done_when_asked(serve, config, provider):
    server = serve(config)
    for thinking in (False, True):
        answer = Chat(server, model=f"{provider}/{NAME}", thinking=thinking).ask("Say hello.")
        assert text_of(answer).strip(), answer
        assert "think>" not in text_of(answer)
        thought = any(part["type"] == "reasoning" and part["text"].strip() for part in answer["parts"])
        assert thought == (thinking and NAME == "smollm3-3b")
