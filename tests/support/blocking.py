"""Notices when a server's event loop waits for the disk, the database, a process, a thread or the clock.

The call is let through, and the test that started the server fails when it ends.
"""

import os
import subprocess
import sys
import threading
import time
import traceback
from functools import wraps
from pathlib import Path

from sqlalchemy import Engine, event

import agent_smith

_SOURCE = str(Path(agent_smith.__file__).parent)
_AUDITED = {
    "open": "opens a file",
    "os.listdir": "lists a folder",
    "os.scandir": "lists a folder",
    "os.mkdir": "makes a folder",
    "os.remove": "removes a file",
    "os.rename": "renames a file",
    "shutil.rmtree": "removes a folder",
    "sqlite3.connect": "opens a database",
    "socket.getaddrinfo": "looks up a host name",
}
# These read the program's own files: an import on first use, and the lines of a logged traceback.
_EXCUSED = ("<frozen importlib", "linecache.py")

_watched: dict[int, dict[str, str]] = {}  # by thread: what was found, by place


def watch_this_thread():
    """Returns the findings, which fill as the thread runs."""
    return _watched.setdefault(threading.get_ident(), {})


def stop_watching():
    del _watched[threading.get_ident()]


def report(findings):
    return (
        "The server's event loop was blocked, so every other request had to wait:\n\n"
        + "\n".join(findings.values())
        + "\nMove the call to a thread: `await asyncio.to_thread(function, ...)`, or make the route a plain "
        "`def`. The check is in tests/support/blocking.py."
    )


def _note(what):
    findings = _watched.get(threading.get_ident())
    if findings is None:
        return
    frames = list(traceback.walk_stack(sys._getframe()))
    if any(excuse in frame.f_code.co_filename for frame, _ in frames for excuse in _EXCUSED):
        return
    ours = [
        f"    {frame.f_code.co_filename}:{line} in {frame.f_code.co_name}\n"
        for frame, line in frames
        if frame.f_code.co_filename.startswith(_SOURCE)
    ]
    if ours:
        findings.setdefault(ours[0], f"  It {what} at\n{''.join(ours[:5])}")


def _audit(name, arguments):
    # A number is a pipe that is open already.
    if name in _AUDITED and not isinstance(arguments[0], int) and arguments[0] != os.devnull:
        _note(_AUDITED[name])


def _noting(owner, name, what):
    function = getattr(owner, name)

    @wraps(function)
    def noted(*args, **keywords):
        _note(what)
        return function(*args, **keywords)

    setattr(owner, name, noted)


def install():
    sys.addaudithook(_audit)
    event.listen(Engine, "engine_connect", lambda _: _note("uses the database"))
    # Python has no audit events for these.
    _noting(Path, "stat", "looks at a file")
    _noting(os, "fsync", "waits for the disk")
    _noting(time, "sleep", "sleeps")
    _noting(threading.Thread, "join", "waits for a thread")
    _noting(subprocess, "run", "waits for a process")
