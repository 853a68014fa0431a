"""Search time, start-up and memory with a large collection.

    python benchmarks/scale.py DIR/laravel-docs --passages 100000 1000000

The folder's passages are repeated, each copy with words of its own, and given random vectors.
Questions come from benchmarks/dialogues/laravel.json, and go through the real embedder.
"""

import argparse
import json
import tempfile
import time
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from statistics import median, quantiles

import numpy as np
import psutil
from harness import serving, wait_until_indexed
from retrieval_sets import search
from sqlalchemy import insert

from agent_smith.config import Config
from agent_smith.knowledge.chunking import split
from agent_smith.knowledge.documents import IMPORT, NewDocument
from agent_smith.knowledge.library import Library
from agent_smith.store import open_database
from agent_smith.store.tables.knowledge import embeddings

CONFIG = {"knowledge": {"shipped": False}}
DIALOGUES = json.loads((Path(__file__).parent / "dialogues" / "laravel.json").read_text("utf-8"))
PER_FILE, PER_WRITE = 50, 50_000


def build(data_dir, folder, count, database_url=None):
    originals = cycle(one for file in sorted(folder.rglob("*.md")) for one in split(file.read_text("utf-8")))
    database = open_database(data_dir, database_url)
    library = Library(database, data_dir, Config(**CONFIG))
    embedder, random = library.embedder(wait=True), np.random.default_rng(0)
    for start in range(0, count, PER_WRITE):
        passages = [
            replace(one, text=f"{one.text} ref{number} lot{number % 997}")
            for number, one in enumerate(islice(originals, min(PER_WRITE, count - start)), start)
        ]
        vectors = random.integers(-127, 128, (len(passages), embedder.dim), np.int8)
        rows = [
            {"digest": one.digest, "embedder_id": embedder.id, "vector": vector.tobytes()}
            for one, vector in zip(passages, vectors, strict=True)
        ]
        with database.write() as connection:
            connection.execute(insert(embeddings), rows)
        drafts = [
            NewDocument(IMPORT, f"{start + at}.md", passages=passages[at : at + PER_FILE])
            for at in range(0, len(passages), PER_FILE)
        ]
        library.editor.add_imported("large", drafts)
    library.editor.fill("large")
    library.close()
    database.close()


def time_searches(server, label, *, with_history):
    process, waits = psutil.Process(server.pid), []
    before = sum(process.cpu_times()[:2])
    for dialogue in DIALOGUES:
        history = []
        for turn in dialogue:
            question = turn["ask"] + " " * with_history  # so that its vector is not cached
            start = time.perf_counter()
            search(server, ["large"], question, history)
            waits.append(1000 * (time.perf_counter() - start))
            history += [{"role": "user", "content": turn["ask"]}] * with_history
    cpu = 1000 * (sum(process.cpu_times()[:2]) - before) / len(waits)
    print(
        f"  {label}: median {median(waits):.1f} ms, p95 {quantiles(waits, n=20)[-1]:.1f} ms, CPU {cpu:.1f} ms"
    )


def measure(data_dir, folder, count):
    if not data_dir.exists():
        build(data_dir, folder, count)
    with tempfile.TemporaryDirectory() as empty:
        for _ in range(2):  # the first start makes the store
            with serving(empty, CONFIG) as server:
                bare = server.start_seconds
    with serving(data_dir, CONFIG) as server:
        start = server.start_seconds
        print(f"{count:,} passages: starts in {start:.2f} s ({start / bare:.1f}× an empty data folder)")
        wait_until_indexed(server)
        search(server, ["large"], "warm up")
        time_searches(server, "a search over HTTP", with_history=False)
        time_searches(server, "with history", with_history=True)
        print(f"  memory: {server.megabytes:.0f} MB, mapped files included")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--passages", type=int, nargs="+", default=[100_000])
    parser.add_argument("--data-dir", type=Path, help="keep the collections here for the next run")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for passages in args.passages:
            measure(Path(args.data_dir or scratch, str(passages)), args.folder, passages)
