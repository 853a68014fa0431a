"""Today's client libraries, unchanged, against the small built-in model."""

import asyncio
import base64
import json
import shutil
import subprocess
import sys
from pathlib import Path

import openai
import pytest
from pydantic import BaseModel

from agent_smith import AgentSmith
from agent_smith.providers.builtin.installed import models_folder

pytestmark = [pytest.mark.real_model, pytest.mark.timeout(600)]
NAME = "granite-4.0-350m"
MODEL = f"builtin/{NAME}"
PULLED_INTO = models_folder()  # by scripts/real_ollama.py
BACKUP, ANN = "How do I restore a backup?", "Ann is 34 years old and lives in Oslo."


class Person(BaseModel):
    """A person who is mentioned."""

    name: str
    age: int
    city: str


@pytest.fixture(autouse=True)
def server(serve, config_file, handbook, monkeypatch, tmp_path):
    """The clients find it as they would find OpenAI, and send no traces anywhere."""
    monkeypatch.setenv("AGENT_SMITH_MODELS", str(PULLED_INTO))
    config = {
        "default_provider": "builtin",
        "providers": {"builtin": {"model": NAME}},
        "agent": {"read_ahead": False, "temperature": 0},
    }
    with AgentSmith(config_file(config)) as smith:
        smith.ingest("handbook", handbook)
    server = serve(config)
    environment = {
        "OPENAI_BASE_URL": f"{server.url}/v1",
        "OPENAI_API_KEY": "none",
        "OPENAI_AGENTS_DISABLE_TRACING": "1",
        "LANGSMITH_TRACING": "false",
        "LLM_USER_PATH": str(tmp_path / "llm"),
    }
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    return server


def run(*arguments):
    done = subprocess.run(arguments, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_python_sdk():
    responses = openai.OpenAI().responses
    with responses.stream(model=MODEL, input=BACKUP) as stream:
        answer = stream.get_final_response()
    assert "vault restore" in answer.output_text
    assert {note.filename for note in answer.output[-1].content[0].annotations} == {"backups.md"}

    file = {"type": "input_file", "filename": "ann.txt", "file_data": base64.b64encode(ANN.encode()).decode()}
    content = [file, {"type": "input_text", "text": "Where does Ann live?"}]
    first = responses.create(model=MODEL, input=[{"role": "user", "content": content}])
    assert "Oslo" in first.output_text
    more = responses.parse(
        model=MODEL, input="Describe her.", previous_response_id=first.id, text_format=Person
    )
    assert more.output_parsed == Person(name="Ann", age=34, city="Oslo")


def test_the_node_sdk():
    got = json.loads(run(shutil.which("node"), Path(__file__).parents[1] / "node" / "real_client.js", MODEL))
    assert "vault restore" in got["chat"] and "vault restore" in got["deltas"]
    assert (set(got["cited"]), got["arguments"]) == ({"backups.md"}, {"city": "Oslo"})
    assert "17" in got["weather"]


def test_the_agents_sdk_with_its_defaults():
    from agents import Agent, Runner, function_tool

    asked = []

    @function_tool
    def get_weather(city: str) -> str:
        """The weather in a city now."""
        asked.append(city)
        return "Snow, -17 degrees"

    async def outputs():
        plain = await Runner.run(Agent(name="Helper"), BACKUP)
        typed = await Runner.run(Agent(name="Reader", output_type=Person), ANN)
        streamed = Runner.run_streamed(
            Agent(name="Weather", tools=[get_weather]), "What is the weather in Oslo?"
        )
        async for _ in streamed.stream_events():
            pass
        return plain.final_output, typed.final_output, streamed.final_output

    plain, typed, weather = asyncio.run(outputs())
    assert "vault restore" in plain
    assert typed == Person(name="Ann", age=34, city="Oslo")
    assert (asked, "17" in weather) == (["Oslo"], True)


@pytest.mark.parametrize("responses", [False, True])
def test_langchains_structured_output_by_each_method(responses):
    from langchain_openai import ChatOpenAI

    model = ChatOpenAI(model=MODEL, use_responses_api=responses)
    for method in ("json_schema", "function_calling", "json_mode"):
        keys = " Give her name, age and city as JSON, with those keys." * (method == "json_mode")
        found = model.with_structured_output(Person, method=method).invoke(ANN + keys)
        assert found == Person(name="Ann", age=34, city="Oslo"), method


@pytest.mark.parametrize("responses", [False, True])
def test_llm(server, tmp_path, responses):
    (tmp_path / "llm").mkdir()
    entry = {"model_id": "smith", "model_name": MODEL, "api_base": f"{server.url}/v1", "responses": responses}
    models = [{**entry, "supports_schema": True, "supports_tools": True}]
    (tmp_path / "llm" / "extra-openai-models.yaml").write_text(json.dumps(models))
    llm = (sys.executable, "-m", "llm", "-m", "smith")
    assert "vault restore" in run(*llm, BACKUP)
    assert json.loads(run(*llm, "--schema", "name, age int", ANN)) == {"name": "Ann", "age": 34}
    function = 'def get_weather(city: str):\n    "The weather in a city now."\n    return "Snow, -17 degrees"'
    assert "17" in run(*llm, "--functions", function, "What is the weather in Oslo?")
