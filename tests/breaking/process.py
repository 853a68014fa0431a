"""The server as a process of its own, which can be killed, capped and weighed."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx2
import psutil

from tests.support.loopback import closed_port_url, eventually


def size(name, short):
    """How large a run is. docs/reliability.md gives the full sizes."""
    return int(os.environ.get(f"BREAK_{name}", short))


class ServerProcess:
    def __init__(self, config_file, log_file, prefix=(), url=None, data_dir=None):
        self.url = url or closed_port_url()
        self.http = httpx2.Client(base_url=self.url, timeout=120, trust_env=False)
        self._log_file = log_file
        script = Path(__file__).with_name("watched.py")
        flags = ["--serve", "--addr", self.url.removeprefix("http://"), "--config", config_file]
        flags += ["--data-dir", data_dir] if data_dir else []
        # Without cached bytecode every start takes twice as long.
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
        with log_file.open("ab") as log:
            self.process = psutil.Popen(
                [*map(str, prefix), sys.executable, "-P", script, *flags],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                cwd=log_file.parent,
                env=environment,
            )
        eventually(self._is_up, 120)

    @property
    def log(self):
        return self._log_file.read_text(encoding="utf-8")

    def census(self):
        os.write(self.process.stdin.fileno(), b"\n")
        return json.loads(next(line for line in self.process.stdout if line.startswith(b"{")))

    def kill(self):
        """Only the server itself, as the kernel would. Returns its children, which must end by themselves."""
        if self.process.poll() is not None:
            return []
        children = self.process.children(recursive=True)
        self.process.kill()
        self.process.wait()
        self.process.stdin.close()
        self.process.stdout.close()
        return children

    def _is_up(self):
        assert self.process.poll() is None, self.log
        with suppress(httpx2.TransportError):
            return self.http.get("/healthz").is_success
