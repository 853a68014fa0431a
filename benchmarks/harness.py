"""Starts what a benchmark measures, each in a process of its own and on loopback."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx2
import psutil

# Without cached bytecode every start takes twice as long, which no user sees.
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}


@dataclass
class Server:
    url: str
    pid: int
    start_seconds: float
    http: httpx2.Client

    @property
    def megabytes(self):
        process = psutil.Process(self.pid)
        return sum(one.memory_info().rss for one in [process, *process.children(recursive=True)]) / 1e6


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def running(arguments, port, health, **options):
    """A server, from the moment that its `health` path answers."""
    options = {"env": ENVIRONMENT, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, **options}
    with httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=1800, trust_env=False) as http:
        start = time.perf_counter()
        process = psutil.Popen(list(map(str, arguments)), **options)
        try:
            while not _answers(http, health):
                if process.poll() is not None:
                    raise SystemExit(f"{arguments[0]} stopped with status {process.returncode}")
                time.sleep(0.01)
            yield Server(f"http://127.0.0.1:{port}", process.pid, time.perf_counter() - start, http)
        finally:
            if process.poll() is None:
                family = [*process.children(recursive=True), process]
                for one in family:
                    one.terminate()
                psutil.wait_procs(family, timeout=30)


def _answers(http, path):
    try:
        return http.get(path).status_code == 200
    except httpx2.TransportError:
        return False


def command(data_dir, config, *arguments):
    """The agent-smith command. The web is off, and Ollama absent, unless `config` says otherwise."""
    defaults = {"web": {"enabled": False}, "providers": {"ollama": {"base_url": "http://127.0.0.1:1"}}}
    file = Path(data_dir, "benchmark.yaml")
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps({**defaults, **config}), encoding="utf-8")
    flags = [*arguments, "--config", file, "--data-dir", data_dir]
    return [sys.executable, "-m", "agent_smith", *map(str, flags)]


def script(name, *arguments):
    """The command that runs a script of this folder."""
    return [sys.executable, Path(__file__).parent / f"{name}.py", *map(str, arguments)]


def serving(data_dir, config):
    port = free_port()
    return running(command(data_dir, config, "--serve", "--addr", f":{port}"), port, "/healthz")


def seconds_to_run(arguments):
    start = time.perf_counter()
    subprocess.run(arguments, env=ENVIRONMENT, stdin=subprocess.DEVNULL, capture_output=True, check=True)
    return time.perf_counter() - start


def wait_until_indexed(server):
    while any(one["progress"] for one in server.http.get("/api/collections").json()["collections"]):
        time.sleep(0.5)
