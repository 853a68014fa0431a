"""Makes bin/agent. Run it with `make build`.

Nuitka supplies the interpreter, the standard library and a launcher that unpacks once. It compiles none of
the product: the wheel and its locked dependencies go in as installed files. So whatever is imported by name,
or read from beside a module, works as it does after `pip install`.
"""

import hashlib
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

WORK = Path("build/binary")
SITE = WORK / "site"
UV = os.environ["UV"]  # set by `uv run`
# Graphical toolkits, tests, installers and the like.
UNUSED = ("tkinter", "_tkinter", "turtle", "idlelib", "test", "lib2to3", "distutils", "ensurepip", "venv")
UNUSED += ("antigravity", "this", "pydoc_data", "curses", "_curses", "nis", "dbm", "_dbm", "_gdbm")


def run(*arguments: object, **environment: str) -> None:
    subprocess.run([str(argument) for argument in arguments], env=os.environ | environment, check=True)


def bundle_openmp() -> None:
    """The engine's Linux wheel expects this library from the system, and a minimal one lacks it."""
    (engine,) = SITE.glob("xllamacpp/*.so")
    library = subprocess.check_output(["gcc", "-print-file-name=libgomp.so.1"], text=True).strip()
    shutil.copyfile(library, engine.with_name("libgomp.so.1"))
    patched = WORK / engine.name  # the installed file may be a hard link into uv's cache
    run("patchelf", "--add-rpath", "$ORIGIN", "--output", patched, engine)
    patched.replace(engine)


def install() -> None:
    shutil.rmtree(WORK, ignore_errors=True)
    locked = WORK / "pylock.toml"
    run(UV, "build", "--quiet", "--wheel", "--out-dir", WORK)
    run(UV, "export", "--quiet", "--locked", "--no-default-groups", "--no-emit-project", "-o", locked)
    into_site = (UV, "pip", "install", "--quiet", "--python", sys.executable, "--target", SITE, "--no-deps")
    run(*into_site, "--no-compile", "--requirements", locked)
    run(*into_site, "--no-compile", *WORK.glob("*.whl"))
    shutil.rmtree(SITE / "bin", ignore_errors=True)
    if sys.platform == "linux":
        bundle_openmp()
    run(sys.executable, "-B", Path(__file__).with_name("bundle_embedder.py"), PYTHONPATH=str(SITE))
    # Unpacking changes every file's time, which would make ordinary bytecode stale.
    compiling = (sys.executable, "-m", "compileall", "-qf", "-j0", "--invalidation-mode=unchecked-hash")
    run(*compiling, "-x", r"olefile2\.py", SITE)  # that one is for Python 2


def fingerprint() -> str:
    """Names the folder to unpack into. Two builds must not share one: routes are found by listing files."""
    digest = hashlib.sha256(sys.version.encode())
    for file in sorted([*SITE.glob("*.dist-info/RECORD"), *Path(__file__).parent.glob("*.py")]):
        digest.update(file.read_bytes())
    return digest.hexdigest()[:12]


def standard_library() -> list[str]:
    """All of it, since Nuitka cannot see what the installed files import."""
    wanted = sys.stdlib_module_names - set(sys.builtin_module_names) - {"zipimport"}
    specs = [find_spec(name) for name in sorted(wanted) if not name.startswith((*UNUSED, "_frozen"))]
    return [
        f"--include-{'package' if spec.submodule_search_locations else 'module'}={spec.name}"
        for spec in specs
        if spec
    ]


def pack() -> None:
    program = "agent.exe" if sys.platform == "win32" else "agent"
    run(
        *(sys.executable, "-m", "nuitka", "--mode=onefile", "--deployment", "--quiet"),
        "--python-flag=isolated",  # the user's PYTHONPATH is none of its business
        "--onefile-no-dll",
        f"--onefile-tempdir-spec={{CACHE_DIR}}/agent-smith/build-{fingerprint()}",
        "--onefile-child-grace-time=infinity",  # Ctrl-C stops an answer; the launcher must not end the chat
        "--low-memory",  # quick compression
        "--nofollow-import-to=*.test,*.tests",
        *standard_library(),
        f"--include-raw-dir={SITE}=site",
        f"--output-dir={WORK}",
        f"--output-filename={program}",
        Path(__file__).with_name("agent.py"),
    )
    Path("bin").mkdir(exist_ok=True)
    (WORK / program).replace(Path("bin", program))


if __name__ == "__main__":
    install()
    pack()
