"""Fits memory's models: the order on LoCoMo, and the decisions on the model-labelled tables in this folder.

Half of LoCoMo's profiles, and all of benchmarks/memory_cases.json, are left out of the fit.
"""

import csv
import json
from collections import defaultdict
from pathlib import Path

import numpy as np
from fit import question
from fit.linear import fit_choice, fit_yes_or_no
from retrieval_sets import read_lines

from agent_smith.config import Config
from agent_smith.memory import kinds, weights
from agent_smith.memory.index import MemoryIndexer
from agent_smith.memory.matching import Match
from agent_smith.memory.records import NewMemory
from agent_smith.providers.embedders.loader import EmbedderLoader
from agent_smith.question.reading import read_question

HERE = Path(__file__).parent
PENALTY = 0.003
# How many wrong yeses are as bad as one wrong no. Showing a memory costs a line of the prompt, but a wrong
# `high` costs the answer.
COST_OF_A_MISS = {
    "bears on": 10,
    "replaces": 3,
    "same question": 5,
    "surely the same question": 1 / 4,
    "answers": 1 / 4,
}
COST_BY_WORDS = {"same question": 2}  # at 5, words alone take nearly half of the near questions for the same
BEARING_FEATURES = ["constant", "text covered", "memory covered", "cosine"]


def read_table(name):
    lines = (HERE / name).read_text(encoding="utf-8").splitlines()
    return [[part.split(" ; ") for part in line.split(" | ")] for line in lines if not line.startswith("#")]


def index_of(drafts, embedder):
    """The key of each memory is its position."""
    memories = [draft.checked("fit") for draft in drafts]
    topics = [memory.topic for memory in memories]
    vectors = [vector.tobytes() for vector in embedder.embed(topics)] if embedder else [None] * len(topics)
    return MemoryIndexer().update(list(zip(memories, vectors, strict=True)))


def rank_cases(folder, embedder):
    rows, judged = defaultdict(list), defaultdict(set)
    for row in read_lines(folder / "memories.jsonl"):
        rows[row["profile"]].append(row)
    with (folder / "qrels.tsv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            judged[row["query-id"]].add(row["corpus-id"])
    queries = list(read_lines(folder / "queries.jsonl"))
    for profile in sorted(rows)[::2]:
        index = index_of([NewMemory(row["text"]) for row in rows[profile]], embedder)
        for query in (query for query in queries if query["profile"] == profile):
            match = Match(index, embedder, query["text"])
            keys = match.candidates()
            right = [rows[profile][key]["_id"] in judged[query["_id"]] for key in keys]
            if any(right):
                found = match.rank_features(keys)
                yield {name: [one[name] for one in found] for name in found[0]}, right, 1


def fact_cases(embedder, cases):
    table = read_table("memory_facts.txt")
    index = index_of([NewMemory(row[column][0]) for column in (0, 2, 4) for row in table], embedder)
    size = len(table)
    for own, ([text], answered, _, unanswered, _) in enumerate(table):
        others = [key for key in range(size) if key != own]
        for asked in answered + unanswered:
            match = Match(index, embedder, asked)
            personal = {"personal": float(read_question(asked, (), embedder).personal)}
            # As in a search, only the nearest of the other memories are in question.
            nearest = sorted(others, key=lambda key: -nearness(match.features(key)))[:3]
            cases["answers"] += [
                (match.features(key) | personal, key == own and asked in answered)
                for key in (own, nearest[0])
            ]
            for key in [own] * (asked in answered) + nearest:
                cases["bears on"].append((only(BEARING_FEATURES, match.features(key)), key == own))
        match = Match(index, embedder, text)
        pairs = match.pair_features(own, [size + own, 2 * size + own, *others])
        nearest = sorted(pairs[2:], key=nearness)[-2:]
        cases["replaces"] += [(pair, pair is pairs[0]) for pair in (*pairs[:2], *nearest)]


def correction_cases(embedder, cases):
    table = read_table("memory_corrections.txt")
    index = index_of([NewMemory("See the handbook.", "correction", row[0][0]) for row in table], embedder)
    for own, (itself, same, different) in enumerate(table):
        for asked in itself + same + different:
            match = Match(index, embedder, asked)
            other = max(
                (key for key in range(len(table)) if key != own),
                key=lambda key: nearness(match.features(key)),
            )
            found = [
                (match.difference_features(key), key == own and asked not in different)
                for key in (own, other)
            ]
            cases["same question"] += found
            cases["surely the same question"] += found


def nearness(features):
    return sum(features.get(name, 0) for name in ("cosine", "text covered", "shared"))


def only(names, features):
    return {name: features[name] for name in names if name in features}


def main(data_dir):
    builtin = EmbedderLoader(Config()).fetched()
    examples = question.read_examples(HERE / "memory_kinds.txt", ["kind"])
    print(f"kinds: {len(examples)} examples")
    question.fit(examples, builtin, kinds.WEIGHTS)
    fitted = defaultdict(dict)
    for variant, embedder in (("meaning", builtin), ("words", None)):
        fitted["rank"][variant] = fit_choice(
            list(rank_cases(Path(data_dir, "memory/locomo"), embedder)), PENALTY
        )
        cases = defaultdict(list)
        fact_cases(embedder, cases)
        correction_cases(embedder, cases)
        costs = COST_OF_A_MISS if embedder else COST_OF_A_MISS | COST_BY_WORDS
        for name, found in cases.items():
            weighed = [(features, yes, costs[name] if yes else 1) for features, yes in found]
            model = fitted[name][variant] = fit_yes_or_no(weighed, PENALTY)
            said = np.array([sum(model[key] * features[key] for key in model) > 0 for features, _ in found])
            truth = np.array([yes for _, yes in found])
            rates = f"{said[truth].mean():.0%} of the true cases and {said[~truth].mean():.0%} of the false"
            print(f"{name}, by {variant}: yes to {rates}")
    rounded = json.loads(json.dumps(fitted), parse_float=lambda number: round(float(number), 3))
    weights.FILE.write_text(json.dumps(rounded, indent=2) + "\n", encoding="utf-8")
