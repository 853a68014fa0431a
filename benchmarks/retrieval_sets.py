"""Evaluation sets in BEIR's layout (corpus.jsonl, queries.jsonl, qrels.tsv), indexed as files."""

import json
import subprocess
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from harness import ENVIRONMENT, command


@dataclass
class Query:
    text: str
    history: list
    sources: set  # the files that answer it
    answer: str


def read_lines(path):
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def ingest(data_dir, config, name, folder):
    arguments = command(data_dir, config, "--ingest", "--collection", name, "--source", folder)
    subprocess.run(arguments, env=ENVIRONMENT, check=True)


def index_set(data_dir, config, name, folder, keep=slice(None)):
    files = Path(data_dir, "sets", name)
    queries = write_set(folder, files, keep)
    ingest(data_dir, config, name, files)
    return queries


def write_set(folder, files, keep=slice(None)):
    """Returns the queries. Files are numbered, so that an id cannot give away what is in it."""
    files.mkdir(parents=True, exist_ok=True)
    sources = {}
    for number, document in list(enumerate(read_lines(folder / "corpus.jsonl")))[keep]:
        titled = document["title"] and not document["text"].startswith("#")
        path = files / f"d{number}.md"
        sources[document["_id"]] = path.name
        if not path.exists():
            path.write_text(f"# {document['title']}\n\n" * bool(titled) + document["text"], encoding="utf-8")
    answers = defaultdict(set)
    for line in (folder / "qrels.tsv").read_text(encoding="utf-8").splitlines()[1:]:
        query, document, score = line.split("\t")
        if int(score) > 0 and document in sources:
            answers[query].add(sources[document])
    return [
        Query(query["text"], query.get("history", []), answers[query["_id"]], query.get("answer", ""))
        for query in read_lines(folder / "queries.jsonl")
    ]


def search(server, collection, text, history=(), k=10):
    body = {"query": text, "collection": collection, "history": list(history), "k": k}
    return server.http.post("/v1/rag/search", json=body).raise_for_status().json()
