"""The `shell` tool."""

import asyncio
import os
import signal
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

from agent_smith.tools.base import MAX_OUTPUT, Arguments, BuiltinTool, ToolContext, ToolError
from agent_smith.tools.documents import MAX_BYTES

# A list of what may pass, because a secret can have any name.
_INHERITED = {
    *("PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TMPDIR"),
    *("VIRTUAL_ENV", "CONDA_PREFIX", "JAVA_HOME", "GOPATH", "CARGO_HOME", "RUSTUP_HOME"),
    *("SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT", "TEMP", "TMP", "USERNAME", "USERPROFILE"),
    *("APPDATA", "LOCALAPPDATA", "PROGRAMDATA", "PROGRAMFILES"),
}
_KEPT_AT_EACH_END = MAX_OUTPUT // 2 - 200
# Runs the command, $1, beside a watcher that kills their process group when standard input closes. That
# happens however agent-smith ends, and if it gives up before it has learnt the process's id.
_WATCHED = """
exec 3<&0 </dev/null
( { read -r _ <&3; kill -s KILL -- -$$; } >/dev/null 2>&1 & )
exec /bin/sh -c "$1" 3<&-
"""


class ShellArguments(Arguments):
    command: str


class Shell(BuiltinTool[ShellArguments]):
    name = "shell"
    description = f"Run a {'cmd.exe' if sys.platform == 'win32' else 'sh'} command in the user's workspace."
    arguments = ShellArguments

    def __init__(self, folder: Path, environment: Mapping[str, str], seconds: float, *, asks: bool) -> None:
        self.asks = asks
        self._folder = folder
        self._environment = environment
        self._seconds = seconds

    def describe(self, arguments: ShellArguments) -> str:
        return arguments.command

    async def run(self, arguments: ShellArguments, context: ToolContext) -> str:
        try:
            process, output = await self._start(arguments.command)
        except (OSError, ValueError) as error:
            raise ToolError(f"The command could not be started: {error}.") from None
        try:
            try:
                await asyncio.wait([output.over], timeout=self._seconds)
            finally:
                status = process.get_returncode()
                # Shielded: a second Stop must not leave the command running.
                await asyncio.shield(asyncio.to_thread(_kill_tree, process.get_pid(), running=status is None))
            await asyncio.wait([output.closed], timeout=1)
        finally:
            process.close()
        if len(output.data) > MAX_BYTES:
            raise ToolError(f"Killed for writing more than {MAX_BYTES // 2**20} MB.\n{output.text()}")
        if status is None:
            raise ToolError(f"Killed after {self._seconds:g} s (tools.timeout_seconds).\n{output.text()}")
        if status:
            raise ToolError(f"Exit status {status}.\n{output.text()}")
        return output.text() or "The command succeeded and printed nothing."

    async def _start(self, command: str) -> tuple[asyncio.SubprocessTransport, "_Output"]:
        loop = asyncio.get_running_loop()
        inherited = {name: value for name, value in os.environ.items() if name in _INHERITED}
        options: dict[str, Any] = {
            "stderr": subprocess.STDOUT,
            "cwd": self._folder,
            "env": {**inherited, "TERM": "dumb", **self._environment},
        }
        if sys.platform == "win32":
            return await loop.subprocess_shell(_Output, command, stdin=subprocess.DEVNULL, **options)
        watched = ("/bin/sh", "-c", _WATCHED, "sh", command)
        return await loop.subprocess_exec(_Output, *watched, start_new_session=True, **options)


class _Output(asyncio.SubprocessProtocol):
    """Tells the shell's exit from the pipe's end, which a background child can put off for ever."""

    def __init__(self) -> None:
        self.data = bytearray()
        self.over: asyncio.Future[None] = asyncio.Future()
        self.closed: asyncio.Future[None] = asyncio.Future()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        """A start that is cancelled closes only the pipes that were connected by then."""
        process = cast(asyncio.SubprocessTransport, transport)
        if process.is_closing() and (watched := process.get_pipe_transport(0)):
            watched.close()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self.data += data
        if len(self.data) > MAX_BYTES:
            self.process_exited()

    def process_exited(self) -> None:
        if not self.over.done():
            self.over.set_result(None)

    def connection_lost(self, exc: Exception | None) -> None:
        self.closed.set_result(None)

    def text(self) -> str:
        data, kept = self.data, _KEPT_AT_EACH_END
        if len(data) > 2 * kept:
            data = data[:kept] + b"\n[%d bytes left out]\n" % (len(data) - 2 * kept) + data[-kept:]
        return data.decode(errors="replace").rstrip()


def _kill_tree(pid: int, *, running: bool) -> None:
    """The group catches children whose parent has gone, and the tree those that left the group."""
    import psutil

    tree = []
    if running:  # otherwise the id may be another process's by now
        with suppress(psutil.Error):
            shell = psutil.Process(pid)
            tree = [shell, *shell.children(recursive=True)]
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)
    for process in tree:
        with suppress(psutil.Error):
            process.kill()
