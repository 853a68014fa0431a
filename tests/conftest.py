import itertools
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from hypothesis import settings

from tests.support import blocking, stores
from tests.support.anthropic import AnthropicStandIn
from tests.support.hub import HubStandIn
from tests.support.loopback import closed_port_url
from tests.support.ollama import OllamaStandIn
from tests.support.openai import OpenAIStandIn
from tests.support.patience import stretch_deadlines
from tests.support.product import RunningServer, merged

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
blocking.install()


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path):
    """No test sees the developer's keys, config, data, models or Ollama."""
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "AGENT_SMITH_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("OLLAMA_HOST", closed_port_url())
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config-home"))
    monkeypatch.setenv("AGENT_SMITH_MODELS", str(tmp_path / "models"))
    monkeypatch.setenv("AGENT_SMITH_HOME", str(tmp_path / "data"))


@pytest.fixture(autouse=True)
def chosen_store(monkeypatch, request):
    monkeypatch.delenv(stores.VARIABLE, raising=False)
    if request.node.get_closest_marker("sqlite") and stores.POSTGRES:
        pytest.skip("about SQLite")
    with stores.new_database() as url:
        if url:
            monkeypatch.setenv(stores.VARIABLE, url)
        yield


@pytest.fixture(autouse=True)
def patient(request):
    with pytest.MonkeyPatch.context() as monkeypatch:
        if not request.node.get_closest_marker("real_deadlines"):
            stretch_deadlines(monkeypatch)
        yield


@pytest.fixture
def data_dir(tmp_path):
    return tmp_path / "data"


@pytest.fixture
def handbook(tmp_path):
    """A small folder of markdown to ask about."""
    return shutil.copytree(Path(__file__).parent / "support" / "handbook", tmp_path / "handbook")


@pytest.fixture
def ollama():
    with OllamaStandIn() as server:
        yield server


@pytest.fixture
def openai_server():
    with OpenAIStandIn() as server:
        yield server


@pytest.fixture
def anthropic_server():
    with AnthropicStandIn() as server:
        yield server


@pytest.fixture
def hub(monkeypatch):
    with HubStandIn() as server:
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        yield server


@pytest.fixture
def config_file(ollama, tmp_path):
    """Writes a config: the Ollama stand-in and nothing else, but for the changes given."""
    numbers = itertools.count()

    def write(changes=None):
        base = {
            "providers": {"ollama": {"base_url": ollama.url}},
            "knowledge": {"embedder": "none", "shipped": False},
            "web": {"enabled": "web" in (changes or {}), "url": closed_port_url()},
        }
        path = tmp_path / f"config-{next(numbers)}.yaml"
        path.write_text(yaml.safe_dump(merged(base, changes or {}), sort_keys=False), encoding="utf-8")
        return path

    return write


@pytest.fixture
def serve(config_file, data_dir):
    servers = []

    def start(config=None, folder=data_dir):
        servers.append(RunningServer(config_file(config), folder))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()
    if blocked := {place: text for server in servers for place, text in server.blocked.items()}:
        pytest.fail(blocking.report(blocked), pytrace=False)


@pytest.fixture
def command(config_file):
    """The arguments that start the real command, on the same data folder as `serve`."""

    def arguments(*args, config=None):
        return [sys.executable, "-m", "agent_smith", *map(str, args), "--config", str(config_file(config))]

    return arguments


@pytest.fixture
def cli(command, tmp_path):
    def run(*args, stdin="", config=None, cwd=None, env=None):
        done = subprocess.run(
            command(*args, config=config),
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            capture_output=True,
            cwd=cwd or tmp_path,
            env={**os.environ, **(env or {})},
            check=False,
        )
        done.stdout, done.stderr = (
            text.decode().replace("\r\n", "\n") for text in (done.stdout, done.stderr)
        )
        return done

    return run


@pytest.fixture
def succeed(cli):
    def run(*arguments, **options):
        done = cli(*arguments, **options)
        assert done.returncode == 0, done.stderr
        return done

    return run
