"""Runs a real Ollama with small models on 127.0.0.1.

    real_ollama.py                  until it is stopped
    real_ollama.py make test-real   for one command, which finds it in TEST_OLLAMA_URL

The first run installs Ollama from conda-forge (needs micromamba) and imports the models from
huggingface.co; later runs start in seconds. It prints `ready` once these can be used:

smollm2:135m       chat, fastest: for tests
bench              SmolLM2-360M at temperature 0, 150 tokens at most: for benchmarks
all-minilm         embeddings, 384 dimensions, 256 tokens
granite-4.0-350m   the small built-in model's own GGUF, with tools
smollm3-3b         the larger one's, with tools and thinking; only with --larger
"""

import argparse
import hashlib
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path
from urllib.error import HTTPError, URLError
from urllib.request import Request, urlopen

from huggingface_hub import snapshot_download

from agent_smith.cli.pulling import pull
from agent_smith.providers.builtin.installed import find_installed
from agent_smith.providers.builtin.recommended import LARGER, SMALL

CHATML = "{{- range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}"
CHATML += "<|im_start|>assistant\n"
CHAT = {"template": CHATML, "quantize": "q8_0"}
STOP = {"stop": ["<|im_end|>"]}
MODELS = {
    "smollm2:135m": ("HuggingFaceTB/SmolLM2-135M-Instruct", {**CHAT, "parameters": STOP}),
    "bench:latest": (
        "HuggingFaceTB/SmolLM2-360M-Instruct",
        {**CHAT, "parameters": {**STOP, "temperature": 0, "num_predict": 150}},
    ),
    "all-minilm:latest": ("sentence-transformers/all-MiniLM-L6-v2", {"parameters": {"num_ctx": 256}}),
}
# Ollama takes Go templates, and not the Jinja ones in a GGUF.
TEMPLATES = Path(__file__).with_name("ollama_templates")


def call(url: str, body: bytes | None = None, method: str | None = None) -> bytes:
    with urlopen(Request(url, body, method=method)) as response:
        return response.read()


def install(folder: Path) -> Path:
    program = folder / "env/bin/ollama"
    if not program.exists():
        if not shutil.which("micromamba"):
            raise SystemExit(
                "Ollama is installed with micromamba, which is not on the PATH. Install micromamba."
            )
        subprocess.run(
            ["micromamba", "create", "-qy", "-p", folder / "env", "-c", "conda-forge", "ollama=0.24.0=cpu*"],
            check=True,
        )
    return program


def upload(url: str, path: Path) -> str:
    with path.open("rb") as file:
        digest = "sha256:" + hashlib.file_digest(file, "sha256").hexdigest()
    try:
        call(f"{url}/api/blobs/{digest}", method="HEAD")
    except HTTPError:
        call(f"{url}/api/blobs/{digest}", path.read_bytes())
    return digest


def installed_models(url: str, log: Path) -> set[str]:
    for _ in range(300):
        try:
            return {model["name"] for model in json.loads(call(f"{url}/api/tags"))["models"]}
        except URLError:
            time.sleep(0.2)
    raise SystemExit(f"Ollama did not start: see {log}")


def import_model(url: str, name: str) -> None:
    repo, recipe = MODELS[name]
    root = Path(snapshot_download(repo, allow_patterns=["*.json", "model.safetensors"]))
    files = {str(path.relative_to(root)): upload(url, path) for path in root.rglob("*") if path.is_file()}
    call(f"{url}/api/create", json.dumps({"model": name, "files": files, "stream": False, **recipe}).encode())


def import_builtin(url: str, name: str) -> None:
    model = find_installed(name) or pull(name, offline=False)
    recipe = {
        "model": name,
        "files": {model.file: upload(url, model.path)},
        "template": (TEMPLATES / f"{name}.tmpl").read_text(encoding="utf-8"),
        "stream": False,
    }
    call(f"{url}/api/create", json.dumps(recipe).encode())


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--port", type=int, default=0, help="by default, a free one")
    parser.add_argument("--dir", type=Path, default=Path.home() / ".cache/real-ollama")
    parser.add_argument("--larger", action="store_true", help="also import the larger built-in model")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    args = parser.parse_args()
    program, log = install(args.dir), args.dir / "log"
    with socket.create_server(("127.0.0.1", args.port)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    settings = {"HOME": str(args.dir), "OLLAMA_HOST": url, "OLLAMA_NO_CLOUD": "1"}
    with log.open("w") as output:
        server = subprocess.Popen([program, "serve"], env=os.environ | settings, stdout=output, stderr=output)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    try:
        installed = installed_models(url, log)
        for name in sorted(MODELS.keys() - installed):
            import_model(url, name)
        for model in (SMALL, LARGER) if args.larger else (SMALL,):
            if f"{model.name}:latest" not in installed:
                import_builtin(url, model.name)
        print(f"ready at {url}", flush=True)
        if args.command:
            return subprocess.call(args.command, env=os.environ | {"TEST_OLLAMA_URL": url})
        return server.wait()
    finally:
        server.terminate()


if __name__ == "__main__":
    sys.exit(main())
