"""Does the evidence hold the answer, on files that nothing was fitted on? And is a model then right?

    python benchmarks/exam.py DIR...
    python benchmarks/exam.py DIR... --model builtin/granite-4.0-350m
    python scripts/real_ollama.py python benchmarks/exam.py DIR... --model ollama/granite-4.0-350m \\
        --open-webui VENV

Each DIR has files/ or files.zip, and dialogues.json in conversation_bench.py's format. Without that
file, dialogues/held-out/ must have one of DIR's name. Every turn goes through /v1/chat/completions
with default settings. A stand-in that reads 150 tokens a second answers first, for the table of evidence.
Each --model then answers the sets that say what a right answer holds.
"""

import argparse
import json
import os
import shutil
import statistics
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from conversation_bench import play, summary
from harness import free_port, running, script, serving, wait_until_indexed
from open_webui import knowledge, open_webui
from openai import OpenAI
from retrieval_sets import ingest

HELD_OUT = Path(__file__).parent / "dialogues/held-out"


@dataclass
class Exam:
    name: str
    files: Path
    dialogues: list
    data_dir: Path

    @classmethod
    def of(cls, folder, work):
        files, dialogues, data_dir = folder / "files", folder / "dialogues.json", work / folder.name
        if not files.is_dir():
            files = data_dir / "unpacked"
            if not files.exists():
                shutil.unpack_archive(folder / "files.zip", files)
            files = files / "files" if (files / "files").is_dir() else files
        dialogues = dialogues if dialogues.exists() else HELD_OUT / f"{folder.name}.json"
        return cls(folder.name, files, json.loads(dialogues.read_text("utf-8")), data_dir)


def ask_ours(exam, ollama, model, args, limit=None):
    config = {"knowledge": {"embedder": args.embedder}}
    config |= {"providers": {"ollama": {"base_url": ollama}}} if ollama else {}
    ingest(exam.data_dir, config, exam.name, exam.files)
    with serving(exam.data_dir, config) as server:
        wait_until_indexed(server)
        client = OpenAI(base_url=f"{server.url}/v1", api_key="none", max_retries=0, timeout=900)
        return play(client, model, exam.dialogues[:limit], {"max_tokens": args.max_tokens}, args.pause)


def ask_open_webui(exams, model, work, args):
    with open_webui(args.open_webui, work / "open-webui", args.ollama) as server:
        client = OpenAI(base_url=f"{server.url}/api", api_key=server.key, max_retries=0, timeout=900)
        name, turns = f"{model.removeprefix('ollama/')}:latest", []
        for exam in exams:
            body = {"max_tokens": args.max_tokens, **knowledge(server, exam.name, exam.files)}
            turns += play(client, name, exam.dialogues[: args.limit], body, args.pause)
        return turns


def table(*rows):
    for row in (rows[0], ["---"] * len(rows[0]), *rows[1:]):
        print("| " + " | ".join(row) + " |")
    print(flush=True)


def show_evidence(played):
    cells = ("{reached} of {turns}", "{high_reached} of {high}", "{median_evidence_characters:,}")
    played = played | {"All": [turn for turns in played.values() for turn in turns]}
    table(
        ("Set", "Evidence reached", "`high` turns that have it", "Median characters"),
        *([name, *(cell.format(**summary(turns)) for cell in cells)] for name, turns in played.items()),
    )


def show_answers(model, played):
    waits = {name: statistics.median(turn.wait for turn in turns) for name, turns in played.items()}
    cells = ("{right} of {graded}", "{median_wait_s} s", "{worst_wait_s} s")
    table(
        (model, "Right answers", "Median wait", "Longest wait", "Wait, as a ratio"),
        *(
            [
                name,
                *(cell.format(**summary(turns)) for cell in cells),
                f"{waits[name] / waits['agent-smith']:.1f}",
            ]
            for name, turns in played.items()
        ),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+", metavar="DIR")
    parser.add_argument("--model", action="append", default=[], help="a real model, as the API names it")
    parser.add_argument("--ollama", metavar="URL", default=os.environ.get("TEST_OLLAMA_URL"))
    parser.add_argument("--open-webui", type=Path, metavar="VENV", help="also ask it, on Ollama's models")
    parser.add_argument("--pause", type=float, default=0, help="seconds between turns")
    parser.add_argument("--limit", type=int, help="give real models only the first N dialogues of each set")
    parser.add_argument("--max-tokens", type=int, help="cut each answer there")
    parser.add_argument("--embedder", default="builtin", choices=["builtin", "none"])
    parser.add_argument("--data-dir", type=Path, help="keep the indexes here for the next run")
    args = parser.parse_args()
    with ExitStack() as stack:
        work = (args.data_dir or Path(stack.enter_context(tempfile.TemporaryDirectory()))).resolve()
        exams = [Exam.of(folder.resolve(), work) for folder in args.folders]
        port = free_port()
        with running(script("paced_ollama", port, "--reads", 150), port, "/api/tags") as paced:
            show_evidence({one.name: ask_ours(one, paced.url, "ollama/paced:latest", args) for one in exams})
        graded = [exam for exam in exams if "expect" in exam.dialogues[0][0]]
        for model in args.model:
            ours = [turn for exam in graded for turn in ask_ours(exam, args.ollama, model, args, args.limit)]
            played = {"agent-smith": ours}
            if args.open_webui and model.startswith("ollama/"):
                played["Open WebUI"] = ask_open_webui(graded, model, work, args)
            show_answers(model, played)


if __name__ == "__main__":
    main()
