"""bin/agent, as `make build` left it."""

import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.packaged.main_job import bare_environment, run
from tests.support.ollama import Reply

pytestmark = [pytest.mark.packaged, pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")]
ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """The executable has been copied here, and has unpacked itself."""
    home = tmp_path_factory.mktemp("a home")
    shutil.copy(ROOT / "bin" / "agent", home)
    run(home / "agent", home, "--help")
    yield home
    shutil.rmtree(home)


def test_it_does_the_main_job_with_only_loopback_and_no_python(home):
    namespace = ["unshare", "--map-root-user", "--net"]
    job = [sys.executable, "-m", "tests.packaged.without_network", home / "agent", home]
    done = subprocess.run([*namespace, *job], cwd=ROOT, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    libraries = [path for path in done.stdout.splitlines() if ".so" in path]
    assert any("onnxruntime" in path for path in libraries)
    assert any("xllamacpp/libgomp" in path for path in libraries)
    borrowed = [path for path in libraries if not path.startswith(str(home))]
    assert not [path for path in borrowed if re.search("python|sqlite|ssl|gomp", path)]


def test_a_later_run_unpacks_nothing_but_what_has_gone(home):
    def unpacked():
        return {path: path.stat().st_ctime_ns for path in (home / ".cache").rglob("*") if path.is_file()}

    before = unpacked()
    assert "--serve" in run(home / "agent", home, "--help")
    assert unpacked() == before
    next(path for path in before if path.match("agent_smith/cli/main.py")).unlink()
    assert "--serve" in run(home / "agent", home, "--help")


def test_the_users_python_files_and_settings_are_ignored(home, tmp_path):
    (tmp_path / "agent_smith.py").write_text("raise SystemExit('not this one')")
    environment = bare_environment(home) | {"PYTHONPATH": str(tmp_path), "PYTHONHOME": str(tmp_path)}
    said = subprocess.check_output([home / "agent", "--version"], cwd=tmp_path, env=environment, text=True)
    assert said.startswith("agent-smith ")


def test_the_launcher_lets_a_chat_outlive_ctrl_c(home, ollama, config_file):
    import pexpect

    ollama.script(Reply("tick " * 9000, gap=0.05), "Still here.")
    environment = os.environ | bare_environment(home) | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}
    environment.pop("XDG_CACHE_HOME", None)
    arguments = ["--config", str(config_file())]
    with pexpect.spawn(str(home / "agent"), arguments, env=environment, encoding="utf-8") as terminal:
        terminal.expect("›")
        terminal.send("hello\r")
        terminal.expect("tick")
        terminal.sendintr()
        terminal.expect("Stopped.")
        time.sleep(6)  # by default, the launcher kills its child five seconds after Ctrl-C
        terminal.send("and now?\r")
        terminal.expect("Still here.")
        terminal.expect("›")
        terminal.sendeof()
        terminal.expect(pexpect.EOF)
    assert terminal.exitstatus == 0
