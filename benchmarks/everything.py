"""Every benchmark that docs/performance.md names, one after another. Run it on an idle machine."""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

from harness import ENVIRONMENT, free_port, running, script

ROOT = Path(__file__).resolve().parent.parent


def present(*sets):
    """Whether all of these data sets are there. Names those that are not."""
    missing = [path for path in sets if not path.exists()]
    for path in missing:
        print(f"Skipped: there is no {path}. docs/data-sets.md says where to get it.", flush=True)
    return not missing


def run(name, *arguments, needs=()):
    print(f"\n== {name}", flush=True)
    if present(*needs):
        subprocess.run(script(name, *arguments), env=ENVIRONMENT, check=True)


def with_real_models(manual, held_out, peer):
    port = free_port()
    arguments = [sys.executable, ROOT / "scripts/real_ollama.py", "--larger", "--port", port]
    with running(arguments, port, "/v1/models/smollm3-3b:latest", stderr=None) as ollama:
        if held_out:
            models = ["--model", "ollama/granite-4.0-350m", "--model", "ollama/smollm3-3b"]
            run("exam", *held_out, *models, "--ollama", ollama.url, "--limit", 2, "--max-tokens", 100, *peer)
        run("engine", "--ollama", ollama.url)
        if shutil.which("nginx"):
            run("hosts")
        unseen = ROOT / "benchmarks/dialogues/unseen.json"
        run("first_word", ollama.url, manual, unseen, "--modes", "api", "page", "long", "--pause", 2, *peer)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=ROOT / "build/data", help="see docs/data-sets.md")
    parser.add_argument(
        "--open-webui", type=Path, metavar="VENV", help="also measure Open WebUI, installed there"
    )
    args = parser.parse_args()
    data = args.data.resolve()
    manual, locomo = data / "laravel-docs", data / "memory/locomo"
    peer = ["--open-webui", args.open_webui.resolve()] if args.open_webui else []

    print("== real models", flush=True)
    if present(manual):
        with_real_models(manual, sorted(data.glob("held-out/*")), peer)
    run("overhead", manual, *peer, needs=[manual])
    run("fronts", manual, needs=[manual])
    run("ingest", manual, "--small-files", 20_000, needs=[manual])
    run("scale", manual, "--passages", 100_000, 1_000_000, needs=[manual])
    run("stores", manual, needs=[manual])
    run("memory", "speed", locomo, needs=[locomo])
    run("formats", "--time", "--export-mb", 1000)
    run("whole_routes", manual, ROOT / "src/agent_smith/agent", needs=[manual])
    run("tables", "questions", "--set", "held-out")
    run("tables", "mistakes")
    run("tables", "speed")
    run("conversations")
    run("page")


if __name__ == "__main__":
    main()
