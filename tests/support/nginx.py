"""A real nginx on loopback, with a block that the manual shows."""

import re
import shutil
import socket
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.support.loopback import closed_port_url, eventually

DOCS = Path(__file__).parents[2] / "docs"


def documented_block(page, changes):
    (block,) = re.findall(r"```nginx\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)
    for written, here in changes.items():
        assert written in block
        block = block.replace(written, here)
    return block


@contextmanager
def running_nginx(folder, address, block):
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temporary = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
    alone = "daemon off; master_process off; pid pid; events { worker_connections 4096; }"
    (folder / "nginx.conf").write_text(f"{alone} http {{ access_log off; {temporary} {block} }}")
    nginx = shutil.which("nginx") or "/usr/sbin/nginx"
    with subprocess.Popen([nginx, "-p", folder, "-c", "nginx.conf", "-e", "error.log"]) as process:
        try:
            eventually(lambda: process.poll() is not None or _accepts(address))
            assert process.poll() is None, "nginx did not start"
            yield
        finally:
            process.terminate()


def _accepts(address):
    host, port = address.split(":")
    with socket.socket() as probe:
        return probe.connect_ex((host, int(port))) == 0


@dataclass
class Balancer:
    url: str
    log: Path

    def answered(self, count):
        """The hosts that answered the requests with a key, once `count` of them have ended."""
        eventually(lambda: self.log.read_text().count("\n") >= count)
        return [f"http://{tried.split()[-1]}" for tried in self.log.read_text().splitlines()]


@contextmanager
def balancing(folder, hosts, hashed=True):
    """The block of docs/model-servers.md, in front of two hosts."""
    balancer = Balancer(closed_port_url(), folder / "hosts.log")
    address, first, second = (url.removeprefix("http://") for url in (balancer.url, *hosts))
    changes = {
        "127.0.0.1:8080": address,
        "10.0.0.11:11434": first,
        "10.0.0.12:11434": second,
        "location / {": f"access_log {balancer.log} hosts if=$http_x_session_id; location / {{",
    }
    if not hashed:
        changes["hash $http_x_session_id consistent;"] = ""
    block = "log_format hosts $upstream_addr;" + documented_block("model-servers.md", changes)
    with running_nginx(folder, address, block):
        yield balancer
