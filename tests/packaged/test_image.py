"""What can be tried of the image without an engine: its entry script, and the config in compose.yaml."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx2
import pytest
import yaml

from agent_smith.config import load_config
from tests.packaged.main_job import said_until_up

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs sh")
ROOT = Path(__file__).parents[2]


@contextmanager
def started(config):
    """Yields what the script printed until the server was up, and its address."""
    arguments = ["--serve", "--addr", "127.0.0.1:0", "--config", config]
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    with subprocess.Popen(
        ["sh", ROOT / "packaging/entrypoint.sh", *arguments],
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as server:
        try:
            yield said_until_up(server.stdout)
        finally:
            server.terminate()
            server.communicate()
    assert server.returncode == 0


def test_the_first_start_prints_a_key_that_later_starts_keep(config_file):
    with started(config_file()) as (said, _):
        (key,) = re.findall(r"^    (\S+)$", said, re.MULTILINE)
    with started(config_file()) as (said, url), httpx2.Client(base_url=url, trust_env=False) as http:
        assert "access key" not in said
        assert http.get("/healthz").status_code == 200
        assert http.get("/v1/models").status_code == 401
        assert http.get("/v1/models", headers={"authorization": f"Bearer {key}"}).status_code == 200


def test_the_ollama_of_the_compose_file_counts_as_local(tmp_path):
    compose = yaml.safe_load((ROOT / "compose.yaml").read_text())
    (tmp_path / "config.yaml").write_text(compose["configs"]["settings"]["content"])
    assert not load_config(tmp_path / "config.yaml").providers["ollama"].is_remote


def test_the_replicas_of_the_compose_file_are_those_that_nginx_knows(tmp_path):
    compose = yaml.safe_load((ROOT / "compose.replicas.yaml").read_text())
    (mounted,) = compose["services"]["nginx"]["volumes"]
    upstreams = re.findall(r"server (\S+):9090", (ROOT / mounted.partition(":")[0]).read_text())
    assert set(upstreams) == {name for name, service in compose["services"].items() if "build" in service}
    (tmp_path / "config.yaml").write_text(compose["configs"]["settings"]["content"])
    assert not load_config(tmp_path / "config.yaml").providers["ollama"].is_remote
