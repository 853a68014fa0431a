"""Runs a command beside a throwaway PostgreSQL on loopback, which TEST_POSTGRES_URL names.

    python scripts/real_postgres.py make test-postgres

It needs PostgreSQL's programs: Debian's `postgresql` package, or `initdb` and `pg_ctl` on PATH.
"""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path


class Postgres:
    """A server of its own, in a folder that is deleted with it."""

    def __init__(self, *settings: str) -> None:
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
        if not (initdb := shutil.which("initdb") or (debian and debian[-1])):
            sys.exit("PostgreSQL is not installed. On Debian: apt-get install postgresql")
        self._programs = Path(initdb).resolve().parent
        self._user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.url = f"postgresql://postgres@127.0.0.1:{port}/postgres"
        self._settings = [f"port = {port}", "listen_addresses = '127.0.0.1'", "unix_socket_directories = ''"]
        self._settings += settings

    def __enter__(self) -> "Postgres":
        self._folder = Path(tempfile.mkdtemp(prefix="postgres-"))
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run(
            "initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync"
        )
        with (self._folder / "postgresql.conf").open("a") as config:
            config.write("\n".join(self._settings))
        self.start()
        return self

    def __exit__(self, *_exception: object) -> None:
        if (self._folder / "postmaster.pid").exists():
            self.crash()
        shutil.rmtree(self._folder)

    @property
    def pid(self) -> int:
        return int((self._folder / "postmaster.pid").read_text().split()[0])

    def start(self) -> None:
        self._run("pg_ctl", "start", "--log", self._folder / "log")

    def crash(self) -> None:
        self._run("pg_ctl", "stop", "--mode=immediate")

    def _run(self, program: str, *arguments: object) -> None:
        command = [self._programs / program, "-D", self._folder, *map(str, arguments)]
        subprocess.run(command, user=self._user, cwd=self._folder, check=True, stdout=subprocess.DEVNULL)


if __name__ == "__main__":
    with Postgres("max_connections = 300") as server:
        status = subprocess.call(sys.argv[1:], env={**os.environ, "TEST_POSTGRES_URL": server.url})
    sys.exit(status)
