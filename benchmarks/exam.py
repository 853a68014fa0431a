"""Does the evidence hold the answer, on files that nothing was fitted on? And is a model then right?

    python benchmarks/exam.py DIR...
    python benchmarks/exam.py DIR... --model builtin/granite-4.0-350m
    python benchmarks/exam.py DIR... --model ollama/smollm3 --ollama http://localhost:11434

Each DIR has files/ or files.zip, and dialogues.json in conversation_bench.py's format. Without that
file, dialogues/held-out/ must have one of DIR's name. Every turn goes through /v1/chat/completions
with default settings. Without --model, a stand-in that reads 150 tokens a second answers.
"""

import argparse
import json
import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path

from conversation_bench import play
from harness import free_port, running, script, serving, wait_until_indexed
from openai import OpenAI
from retrieval_sets import ingest

HELD_OUT = Path(__file__).parent / "dialogues/held-out"
COUNTS = ("turns", "reached", "high", "high_reached", "graded", "right")


def examine(folder, data_dir, config, model, args):
    files, dialogues = folder / "files", folder / "dialogues.json"
    if not files.is_dir():
        files = data_dir / "unpacked"
        if not files.exists():
            shutil.unpack_archive(folder / "files.zip", files)
        files = files / "files" if (files / "files").is_dir() else files
    dialogues = dialogues if dialogues.exists() else HELD_OUT / f"{folder.name}.json"
    ingest(data_dir, config, folder.name, files)
    with serving(data_dir, config) as server:
        wait_until_indexed(server)
        client = OpenAI(base_url=f"{server.url}/v1", api_key="none", max_retries=0, timeout=900)
        played = json.loads(dialogues.read_text("utf-8"))[: args.limit]
        return play(client, model, played, {"max_tokens": args.max_tokens}, args.pause)


def show(results, real):
    results["All"] = {name: sum(one[name] for one in results.values()) for name in COUNTS}
    columns = {
        "Evidence reached": "{reached} of {turns}",
        "`high` turns that have it": "{high_reached} of {high}",
        "Median characters": "{median_evidence_characters:,}",
    }
    if real:
        columns |= {"Right answers": "{right} of {graded}", "Median wait": "{median_wait_s} s"}
    print("| Set | " + " | ".join(columns) + " |\n" + "| --- " * (len(columns) + 1) + "|")
    for name, result in results.items():
        cells = [
            "" if "median" in cell and name == "All" else cell.format(**result) for cell in columns.values()
        ]
        print(f"| {name} | " + " | ".join(cells) + " |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+", metavar="DIR")
    parser.add_argument("--model", help="a real model, as the API names it")
    parser.add_argument("--ollama", metavar="URL", help="the Ollama that has the model")
    parser.add_argument("--pause", type=float, default=0, help="seconds between turns")
    parser.add_argument("--limit", type=int, help="play only the first N dialogues of each set")
    parser.add_argument("--max-tokens", type=int, help="cut each answer there")
    parser.add_argument("--embedder", default="builtin", choices=["builtin", "none"])
    parser.add_argument("--data-dir", type=Path, help="keep the indexes here for the next run")
    args = parser.parse_args()
    with ExitStack() as stack:
        kept = args.data_dir or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        ollama = args.ollama
        if not args.model:
            port = free_port()
            ollama = stack.enter_context(
                running(script("paced_ollama", port, "--reads", 150), port, "/api/tags")
            ).url
        config = {"knowledge": {"embedder": args.embedder}}
        config |= {"providers": {"ollama": {"base_url": ollama}}} if ollama else {}
        model = args.model or "ollama/paced:latest"
        results = {
            folder.name: examine(folder, kept.resolve() / folder.name, config, model, args)
            for folder in map(Path.resolve, args.folders)
        }
    show(results, real=bool(args.model))


if __name__ == "__main__":
    main()
