"""Fits search's models, each on what the step before it puts out, and writes `weights.json`."""

import json
import shelve
from collections import Counter, defaultdict
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from statistics import median

import numpy as np
from fit import examples
from fit.linear import fit_choice, fit_line, fit_yes_or_no

from agent_smith.config.schema import Config
from agent_smith.knowledge.collections import CollectionStore
from agent_smith.knowledge.library import Library
from agent_smith.knowledge.search import confidence, ranking
from agent_smith.knowledge.search.candidates import COSINES, Candidates
from agent_smith.knowledge.search.evidence import Selection
from agent_smith.knowledge.search.meaning import meaning_of
from agent_smith.knowledge.search.steps import Search, named_in
from agent_smith.knowledge.search.weights import FILE, WEIGHTS, log_odds
from agent_smith.store import open_database

PENALTY = 0.001  # on large coefficients
# Missing the user's own passage costs more than a stray one. Nobody asked for the shipped corpora.
KEPT = {  # of the questions that have an answer
    "related, vectors": 0.995,
    "related, keywords": 0.97,
    "shipped, vectors": 0.96,
    "shipped, keywords": 0.96,
}
CANNOT_REPHRASE = {"across languages": 8}  # a miss costs more where the user cannot try the documents' words
RIGHT_WHEN_HIGH = 0.95  # aimed above what is promised, since other files will do worse
COUNTS_FOR = {"aws-docs": 3, "mtrag": 3}  # people wrote these questions, and a model those about manuals
SMALL_GROUP = 60  # questions; a group with fewer counts for less


@dataclass
class Case:
    example: examples.Example
    weight: float
    search: Search
    views: list
    found: Candidates
    right: np.ndarray  # for each candidate
    ranking: "ranking.Ranking | None" = None
    evidence: Selection | None = None  # chosen from that ranking


def main(data, work):
    """`work` keeps the indexes and the ranker's scores, so that a second run takes a minute or two."""
    asked, folders = examples.gather(data, work / "sets")
    with (
        closing(open_database(work)) as database,
        closing(Library(database, work, Config())) as library,
        shelve.open(work / "ranker") as verdicts,
    ):
        for name, folder in folders.items():
            library.editor.add_path(name, folder, only=True)
            library.editor.sync(name)
        for collection in library.collections():
            library.editor.fill(collection.name)
        cases = _cases(library, asked)
        ranker = _remembering(library, verdicts)
        WEIGHTS.clear()
        _fit_guesses(cases["vectors"])
        for mode, group in cases.items():
            _fit_order(mode, group)
            _fit_relatedness(mode, group)
            _fit_answered(mode, group)
            _report(mode, group)
        unsure = [case for case in cases["vectors"] if case.ranking and ranking.needs_ranker(case.ranking)]
        _fit_ranker(unsure, ranker)
        _fit_answered("ranker", unsure)
        _report("vectors and ranker", cases["vectors"])
    rounded = {
        model: {name: round(one, 4) for name, one in WEIGHTS[model].items()} for model in sorted(WEIGHTS)
    }
    FILE.write_text(json.dumps(rounded, indent=2) + "\n", encoding="utf-8")


def _cases(library, asked):
    collections = defaultdict(list)
    for row in CollectionStore(library.database, shipped=True).visible():
        collections[examples.SHIPPED if row.shipped else row.name].append(row)
    opened = {name: library.searcher.views(rows) for name, rows in collections.items()}
    sizes = Counter(example.group for example in asked)
    cases = {"keywords": [], "vectors": []}
    for example in asked:
        views, embedder = opened[example.collection]
        question = library.read_question(example.text, example.history)
        named = [] if views[0].shipped else named_in(views, question)
        for mode, meaning in (
            ("keywords", lambda _: None),
            ("vectors", partial(meaning_of, embedder=embedder)),
        ):
            if mode == "keywords" and example.group == "across languages":
                continue
            search = Search(meaning, library.searcher.passages, None, 24)
            if found := search.draw(views, question, named):
                right = np.zeros(len(found.ids), bool)
                if example.answers:
                    hits = library.searcher.passages.fetch(found.ids.tolist())
                    right[:] = [example.answers(hits[key].source) for key in found.ids.tolist()]
                weight = COUNTS_FOR.get(example.group, 1) / max(sizes[example.group], SMALL_GROUP) ** 0.5
                cases[mode].append(Case(example, weight, search, views, found, right))
    return cases


def _remembering(library, verdicts):
    def rank(question, texts):
        if missing := [text for text in texts if f"{question}\n{text}" not in verdicts]:
            scores = library.embedder_loader.ranker.loaded().score(question, missing)
            verdicts.update(
                {f"{question}\n{text}": float(one) for text, one in zip(missing, scores, strict=True)}
            )
        return [verdicts[f"{question}\n{text}"] for text in texts]

    return rank


def _fit_guesses(cases):
    def column(name):
        return np.concatenate([case.found.measures[name] for case in cases if case.right.any()])

    given = {name: column(name) for name in ("coverage", "bm25", "topic")}
    for name in COSINES:
        WEIGHTS[f"guess of {name}"] = fit_line(
            given | {"constant": np.ones(len(given["bm25"]))}, column(name)
        )


def _choices(cases, of_ranking):
    """Where several files are labelled as answers, each has to beat the wrong ones by itself."""
    for case in cases:
        if not case.example.ranks or (of_ranking and not case.ranking):
            continue
        order = case.ranking.order if of_ranking else np.arange(len(case.right))
        features = case.ranking.features if of_ranking else case.found.features
        right, documents = case.right[order], case.found.documents[order]
        files = (
            np.unique(documents[right]) if case.example.group == "mtrag" else [documents] * int(right.any())
        )
        for file in files:
            rows = ~right | (documents == file)
            yield {name: one[rows] for name, one in features.items()}, right[rows], case.weight / len(files)


def _fit_order(mode, cases):
    WEIGHTS[f"candidates, {mode}"] = fit_choice(list(_choices(cases, of_ranking=False)), PENALTY)
    read = [case for case in cases if case.example.related is not False]
    for case in read:
        case.ranking = ranking.read(case.found, case.search.passages)
    WEIGHTS[f"passages, {mode}"] = fit_choice(list(_choices(read, of_ranking=True)), PENALTY)
    for case in read:
        case.ranking = case.ranking.scored(f"passages, {mode}")


def _fit_ranker(cases, ranker):
    for case in cases:
        case.ranking = ranking.with_ranker(case.ranking, ranker)
    WEIGHTS["passages, ranker"] = fit_choice(list(_choices(cases, of_ranking=True)), PENALTY)
    for case in cases:
        case.ranking, case.evidence = case.ranking.scored("passages, ranker"), None


def _fit_relatedness(mode, cases):
    for kind in ("related", "shipped"):
        rows = [
            (
                confidence.relatedness(case.found),
                case.example.related,
                case.weight * CANNOT_REPHRASE.get(case.example.group, 1),
            )
            for case in cases
            if case.views[0].shipped == (kind == "shipped")
            and (case.right.any() or case.example.related is False)
        ]
        name = f"{kind}, {mode}"
        WEIGHTS[name] = fit_yes_or_no(rows, PENALTY * 3)
        lowest = np.quantile([log_odds(name, features) for features, yes, _ in rows if yes], 1 - KEPT[name])
        WEIGHTS[name]["constant"] -= min(lowest, 0)


def _evidence(case):
    evidence = case.evidence = case.evidence or case.search.evidence(case.views, case.ranking)
    needs = [need for need in (case.example.answers, case.example.also) if need]
    return evidence, bool(needs) and all(any(map(need, evidence.sources.values())) for need in needs)


def _fit_answered(mode, cases):
    rows = []
    for case in cases:
        if case.ranking and not case.views[0].shipped and confidence.is_related(case.found):
            evidence, reached = _evidence(case)
            rows.append((confidence.completeness(case.ranking, evidence.places), reached, case.weight))
    name = f"answered, {mode}"
    WEIGHTS[name] = fit_yes_or_no(rows, PENALTY * 10)
    odds = np.array([log_odds(name, features) for features, _, _ in rows])
    order = np.argsort(-odds)
    right = np.cumsum([rows[at][1] for at in order]) / np.arange(1, len(rows) + 1)
    WEIGHTS[name]["constant"] -= odds[order[np.flatnonzero(right >= RIGHT_WHEN_HIGH)[-1]]]


def _report(mode, cases):
    groups = defaultdict(list)
    for case in cases:
        sent = confidence.is_related(case.found)
        row = Counter(asked=1, sent=sent)
        if sent and case.ranking:
            evidence, reached = _evidence(case)
            high = evidence.whole and confidence.is_answered(case.ranking, evidence.places)
            size = sum(len(source.text) for source in evidence.sources.values())
            first = case.right[case.ranking.order[0]]
            row.update(reached=reached, first=int(first), high=high, right=high and reached, size=size)
            row.update(ranker=case.ranking.mode == "ranker")
        groups[case.example.group].append(row)
    columns = ("asked", "sent", "ranker", "first", "reached", "high", "right")
    print(f"\n{mode:22}" + "".join(f"{name:>9}" for name in columns) + "  characters")
    for group, rows in groups.items():
        totals = "".join(f"{sum(row[name] for row in rows):9}" for name in columns)
        print(f"{group:22}{totals}{median(row['size'] for row in rows):12.0f}")
