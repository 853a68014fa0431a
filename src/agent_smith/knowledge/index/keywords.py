"""BM25 over one collection, by tantivy."""

import copy
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, lru_cache
from itertools import groupby
from operator import itemgetter

import numpy as np
import orjson
import tantivy
from numpy.typing import NDArray
from tantivy import Occur, Query

from agent_smith.knowledge.index import editions
from agent_smith.knowledge.index.names import Names, names_of
from agent_smith.text.markdown import without_link_targets
from agent_smith.text.terms import analyse, prefixes, terms

Term = tuple[str, str]  # field and word
MAX_PRESENCE = 24  # the bits that a float32 score holds exactly
_SEARCHED = ("word", "pair", "prefix", "name")


def idf(frequency: int, size: int) -> float:
    return math.log1p((size - frequency + 0.5) / (frequency + 0.5))


@cache
def schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_integer_field("id", indexed=True, fast=True)
    # Bookkeeping: "p" on every passage, "d" and its run of ids, "r" and the revision on one marker.
    builder.add_text_field("tag", tokenizer_name="raw", index_option="basic")
    for name in (*_SEARCHED, "title", "spelling", "edition"):
        builder.add_text_field(name, tokenizer_name="whitespace", index_option="freq")
    builder.add_bytes_field("titles", stored=True)
    builder.add_integer_field("order", fast=True)
    return builder.build()


def _tagged(tag: str) -> Query:
    return Query.term_query(schema(), "tag", tag, "basic")


def entries(passages: Iterable[tuple[int, int, str, str, str]]) -> Iterator[tantivy.Document]:
    """From the id, run, file name, heading and text of each passage of whole documents, in order."""
    for run, group in groupby(passages, itemgetter(1)):
        names = None
        for key, _, source, heading, text in group:
            document = tantivy.Document()
            if names is None:
                names = names_of(source, heading, text)
                _describe(document, names)
            above, above_pairs = _analyse_heading(heading)
            words, pairs = analyse(without_link_targets(text))
            words += above + [term for term in names.words if term not in above]
            document.add_integer("id", key)
            document.add_text("tag", "p")
            document.add_text("tag", f"d{run}")
            searched = (words, above_pairs + pairs, prefixes(words), names.words)
            for name, found in zip(_SEARCHED, searched, strict=True):
                document.add_text(name, " ".join(found))
            yield document


def _describe(first: tantivy.Document, names: Names) -> None:
    """A document's first passage stands for the whole of it."""
    first.add_bytes("titles", orjson.dumps(names.titles))
    first.add_text("title", " ".join(terms(" ".join(names.titles))))
    first.add_text("spelling", " ".join(re.findall(r"[^\W\d_]{4,}", " ".join(names.titles).lower())))
    if names.marks:
        first.add_text("edition", " ".join([*names.words, *names.marks]))
        first.add_integer("order", editions.order(names.marks))


_analyse_heading = lru_cache(maxsize=64)(analyse)


class Keywords:
    """One unchanging view of an index."""

    def __init__(self, index: tantivy.Index) -> None:
        index.reload()
        self._searcher = index.searcher()
        self.size = self._searcher.doc_freq("tag", "p")  # as tantivy counts: with deleted ones not yet merged
        self._within: Query | None = None
        searcher = self._searcher
        self.frequency: Callable[[Term], int] = lru_cache(maxsize=1024)(lambda term: searcher.doc_freq(*term))

    def is_at(self, revision: int) -> bool:
        return bool(self._searcher.search(_tagged(f"r{revision}"), 1, count=False).hits)

    def runs(self) -> set[int]:
        return {int(tag[1:]) for tag, _ in self._searcher.terms_with_prefix("tag", "d", Query.all_query())}

    def best(self, weights: Mapping[Term, float], limit: int) -> dict[int, float]:
        return self.search(self.bm25(weights), limit, self._within)

    def only(self, runs: Iterable[int]) -> "Keywords":
        """The same index, in which `best` looks at these documents alone."""
        narrowed = copy.copy(self)
        tags = Query.term_set_query(schema(), "tag", [f"d{run}" for run in runs])
        narrowed._within = Query.const_score_query(tags, 0)
        return narrowed

    def spellings(self, start: str) -> list[str]:
        """The words of titles that start so, as they are written."""
        return [word for word, _ in self._searcher.terms_with_prefix("spelling", start)]

    def titled(self, weights: Mapping[str, float], limit: int, least: float) -> dict[int, list[str]]:
        """The titles of the documents whose titles hold the most weight, by their runs."""
        hits = self._hits(self.constant({("title", word): one for word, one in weights.items()}), limit)
        stored = ((key, self._searcher.doc(address)) for key, weight, address in hits if weight >= least)
        return {key: orjson.loads(document["titles"][0]) for key, document in stored}

    def is_edition(self, run: int) -> bool:
        """Whether the document's name has a date or a version."""
        return bool(self.search([Query.exists_query("order").and_must_match(_tagged(f"d{run}"))], 1))

    def editions(self, weights: Mapping[str, float], limit: int) -> dict[int, float]:
        """The dated or numbered documents whose names hold the most weight."""
        return self.search(self.constant({("edition", word): one for word, one in weights.items()}), limit)

    def latest(self, words: Iterable[str]) -> tuple[int, int]:
        """The order and the run of the latest of those whose names have all the words. There must be one."""
        query = Query.boolean_query([(Occur.Must, _matching(("edition", word))) for word in words])
        ((order, address),) = self._searcher.search(query, 1, count=False, order_by_field="order").hits
        return order, int(self._searcher.fast_field_values("id", [address])[0] or 0)

    def among(self, ids: list[int]) -> "Sample":
        return Sample(self, ids)

    def bm25(self, weights: Mapping[Term, float]) -> list[Query]:
        """A term's weight takes the place of this index's own idf, so scores compare across collections."""
        return [
            Query.boost_query(_matching(term), weight / idf(count, self.size + 1))
            for term, weight in weights.items()
            if (count := self.frequency(term))
        ]

    def constant(self, weights: Mapping[Term, float]) -> list[Query]:
        """Each term scores its weight, however often it occurs."""
        found = [term for term in weights if self.frequency(term)]
        return [Query.const_score_query(_matching(term), weights[term]) for term in found]

    def search(self, any_of: list[Query], limit: int, within: Query | None = None) -> dict[int, float]:
        return {key: score for key, score, _ in self._hits(any_of, limit, within)}

    def _hits(
        self, any_of: list[Query], limit: int, within: Query | None = None
    ) -> list[tuple[int, float, tantivy.DocAddress]]:
        if not any_of or not limit:
            return []
        clauses = [(Occur.Should, query) for query in any_of] + ([(Occur.Must, within)] if within else [])
        hits = self._searcher.search(Query.boolean_query(clauses), limit, count=False).hits
        ids = self._searcher.fast_field_values("id", [address for _, address in hits])
        return [(int(key), *hit) for key, hit in zip(ids, hits, strict=True) if key is not None]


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
            sums = self._sums(self._keywords.constant({term: 2**bit for bit, term in enumerate(batch)}))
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
