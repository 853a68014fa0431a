"""BM25 over one collection, by tantivy."""

import math
from collections.abc import Callable, Iterable, Mapping
from functools import cache, lru_cache
from pathlib import PurePosixPath

import numpy as np
import tantivy
from numpy.typing import NDArray
from tantivy import Occur, Query

from agent_smith.text.markdown import without_link_targets
from agent_smith.text.terms import analyse, prefixes

Term = tuple[str, str]  # field and word
MAX_PRESENCE = 24  # the bits that a float32 score holds exactly
_SEARCHED = ("word", "pair", "prefix")


def idf(frequency: int, size: int) -> float:
    return math.log1p((size - frequency + 0.5) / (frequency + 0.5))


@cache
def schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_integer_field("id", indexed=True, fast=True)
    # Bookkeeping: "p" on every passage, "d" and its run of ids, "r" and the revision on one marker.
    builder.add_text_field("tag", tokenizer_name="raw", index_option="basic")
    for name in _SEARCHED:
        builder.add_text_field(name, tokenizer_name="whitespace", index_option="freq")
    return builder.build()


def _tagged(tag: str) -> Query:
    return Query.term_query(schema(), "tag", tag, "basic")


def entry(passage_id: int, run: int, source: str, heading: str, text: str) -> tantivy.Document:
    path = PurePosixPath(source)
    above, above_pairs = _analyse_heading(heading)
    named = [term for term in _analyse_heading(f"{path.parent} {path.stem}")[0] if term not in above]
    words, pairs = analyse(without_link_targets(text))
    words += above + named
    document = tantivy.Document()
    document.add_integer("id", passage_id)
    document.add_text("tag", "p")
    document.add_text("tag", f"d{run}")
    for name, found in zip(_SEARCHED, (words, above_pairs + pairs, prefixes(words)), strict=True):
        document.add_text(name, " ".join(found))
    return document


_analyse_heading = lru_cache(maxsize=64)(analyse)


class Keywords:
    """One unchanging view of an index."""

    def __init__(self, index: tantivy.Index) -> None:
        index.reload()
        self._searcher = index.searcher()
        self.size = self._searcher.doc_freq("tag", "p")  # as tantivy counts: with deleted ones not yet merged
        searcher = self._searcher
        self.frequency: Callable[[Term], int] = lru_cache(maxsize=1024)(lambda term: searcher.doc_freq(*term))

    def is_at(self, revision: int) -> bool:
        return bool(self._searcher.search(_tagged(f"r{revision}"), 1, count=False).hits)

    def runs(self) -> set[int]:
        return {int(tag[1:]) for tag, _ in self._searcher.terms_with_prefix("tag", "d", Query.all_query())}

    def best(self, weights: Mapping[Term, float], limit: int) -> dict[int, float]:
        return self.search(self.bm25(weights), limit)

    def among(self, ids: list[int]) -> "Sample":
        return Sample(self, ids)

    def bm25(self, weights: Mapping[Term, float]) -> list[Query]:
        """A term's weight takes the place of this index's own idf, so scores compare across collections."""
        return [
            Query.boost_query(_matching(term), weight / idf(count, self.size + 1))
            for term, weight in weights.items()
            if (count := self.frequency(term))
        ]

    def search(self, any_of: list[Query], limit: int, within: Query | None = None) -> dict[int, float]:
        if not any_of or not limit:
            return {}
        clauses = [(Occur.Should, query) for query in any_of] + ([(Occur.Must, within)] if within else [])
        hits = self._searcher.search(Query.boolean_query(clauses), limit, count=False).hits
        ids = self._searcher.fast_field_values("id", [address for _, address in hits])
        return {int(key): score for key, (score, _) in zip(ids, hits, strict=True) if key is not None}


class Sample:
    """Exact measures for a few chosen passages, in the order of their ids."""

    def __init__(self, keywords: Keywords, ids: list[int]) -> None:
        self._keywords = keywords
        self._ids = ids
        self._within = Query.const_score_query(Query.term_set_query(schema(), "id", ids), 0)

    def scores(self, weights: Mapping[Term, float]) -> NDArray[np.float64]:
        return self._sums(self._keywords.bm25(weights))

    def presence(self, terms: list[Term]) -> NDArray[np.float64]:
        """A column of 0 and 1 for each term. Each scores a power of two, so one search tells them apart."""
        columns = [np.zeros((len(self._ids), 0))]
        for start in range(0, len(terms), MAX_PRESENCE):
            batch = terms[start : start + MAX_PRESENCE]
            sums = self._sums(
                [
                    Query.const_score_query(_matching(term), 2**bit)
                    for bit, term in enumerate(batch)
                    if self._keywords.frequency(term)
                ]
            )
            columns.append(sums[:, None] // 2.0 ** np.arange(len(batch)) % 2)
        return np.hstack(columns)

    def _sums(self, queries: list[Query]) -> NDArray[np.float64]:
        found = self._keywords.search(queries, len(self._ids), self._within)
        return np.array([found.get(key, 0.0) for key in self._ids], np.float64)


@lru_cache(maxsize=4096)
def _matching(term: Term) -> Query:
    return Query.term_query(schema(), *term, "freq")


def in_memory(entries: Iterable[tantivy.Document]) -> Keywords:
    index = tantivy.Index(schema())
    commit(index, entries, (), 0)
    return Keywords(index)


def commit(
    index: tantivy.Index, entries: Iterable[tantivy.Document], dead_runs: Iterable[int], revision: int
) -> None:
    """All or nothing, so the marker never claims more than the index holds."""
    writer = index.writer(heap_size=64_000_000, num_threads=1)
    try:
        for tag in ("marker", *(f"d{run}" for run in dead_runs)):
            writer.delete_documents_by_term("tag", tag)
        for document in entries:
            writer.add_document(document)
        writer.add_document(tantivy.Document(tag=["marker", f"r{revision}"]))
        writer.commit()
    finally:
        writer.wait_merging_threads()  # also gives up tantivy's lock
