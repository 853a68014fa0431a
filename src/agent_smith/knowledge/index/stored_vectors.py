"""Passages' vectors in the store, from which a collection's matrix is built. Equal passages share one."""

import logging
import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from typing import Any

import numpy as np
from sqlalchemy import Connection, Row, delete, func, insert, select, true

from agent_smith.knowledge.chunking import wording
from agent_smith.knowledge.documents import in_batches
from agent_smith.knowledge.index.vectors import Int8, quantise
from agent_smith.providers.embedders.base import Embedder
from agent_smith.providers.embedders.batches import embed_each
from agent_smith.store.database import LIBRARY, Database
from agent_smith.store.tables.knowledge import collections, documents, embeddings, passages

_log = logging.getLogger(__name__)
_EMBED_AT_ONCE = 32
_EMBEDDING = "embedding"  # one claim for all collections, since their equal passages share a vector
_OTHER_EMBEDS = 0.2  # seconds to leave another replica to it


def next_vectors(
    database: Database, ids: Sequence[int], embedder: Embedder, *, may_embed: bool = True
) -> dict[int, Int8]:
    """Vectors for the leading ids, as far as the store and one call of the embedder go."""
    digests, vectors, texts = _leading(database, ids, embedder)
    if texts and may_embed and database.replicas.claim(_EMBEDDING):
        try:
            if database.replicas.possible:  # another may just have stored them
                digests, vectors, texts = _leading(database, ids, embedder)
            vectors |= _embed(database, embedder, texts, digests) if texts else {}
        finally:
            database.replicas.release(_EMBEDDING)
    elif texts:
        digests = dict(takewhile(lambda passage: passage[1] in vectors, digests.items()))
        time.sleep(_OTHER_EMBEDS if may_embed else 0)
    if len({len(vector) for vector in vectors.values()}) > 1:
        embedder.embed(["Which size is current?"], "query")  # the next call then keeps only that size
        return {}
    return {key: vectors[digest] for key, digest in digests.items()}


def _leading(
    database: Database, ids: Sequence[int], embedder: Embedder
) -> tuple[dict[int, str], dict[str, Int8], dict[str, str]]:
    """Their digests, and by digest the vectors that are stored and the texts that lack one."""
    digests: dict[int, str] = {}
    vectors: dict[str, Int8] = {}
    texts: dict[str, str] = {}
    with database.read() as connection:
        for row in _with_vectors(connection, ids, embedder.id):
            digests[row.id] = row.digest
            if row.vector and is_size_of(embedder, len(row.vector)):
                vectors[row.digest] = np.frombuffer(row.vector, np.int8)
            else:
                texts[row.digest] = wording(row.heading, row.text)
            if len(texts) == _EMBED_AT_ONCE:
                break
    return digests, vectors, texts


def _embed(
    database: Database, embedder: Embedder, texts: dict[str, str], digests: dict[int, str]
) -> dict[str, Int8]:
    fresh = dict(zip(texts, quantise(embed_each(embedder, list(texts.values()))), strict=True))
    _save(database, embedder.id, fresh, digests)
    if refused := [key for key, digest in digests.items() if digest in fresh and not fresh[digest].any()]:
        for line in refusals(database, embedder, among=refused):
            _log.warning("%s", line)
    return fresh


def refusals(database: Database, embedder: Embedder, among: Sequence[int] | None = None) -> list[str]:
    """A sentence for each file with passages that the embedder refused. Their stored vectors are zeros."""
    file = (collections.c.name, documents.c.source)
    query = (
        select(*file, func.count())
        .select_from(passages.join(documents).join(collections))
        .join(embeddings, embeddings.c.digest == passages.c.digest)
        .where(embeddings.c.embedder_id == embedder.id, embeddings.c.vector == bytes(embedder.dim))
        .where(true() if among is None else passages.c.id.in_(among))
        .group_by(*file)
        .order_by(*file)
    )
    with database.read() as connection:
        return [
            f"{embedder.id} refused {count} of the passages of {source}, in the collection {name}. "
            "Only keywords find them. Edit the file, or choose another embedder."
            for name, source, count in connection.execute(query)
        ]


def is_size_of(embedder: Embedder, dim: int) -> bool:
    """A server may put another model behind the same name. Its size is unknown until it has answered."""
    return not embedder.dim or embedder.dim == dim


def still_stored(connection: Connection, ids: Iterable[int]) -> list[int]:
    """Those of the passages that were not removed while they were being embedded, in order."""
    return sorted(connection.scalars(select(passages.c.id).where(passages.c.id.in_(list(ids)))))


def _with_vectors(connection: Connection, ids: Sequence[int], embedder_id: str) -> Iterator[Row[Any]]:
    stored = (embeddings.c.digest == passages.c.digest) & (embeddings.c.embedder_id == embedder_id)
    query = select(passages, embeddings.c.vector).outerjoin(embeddings, stored).order_by(passages.c.id)
    # The first batch is small, because it is usually all that is needed.
    for batch in (ids[:_EMBED_AT_ONCE], *in_batches(ids[_EMBED_AT_ONCE:])):
        yield from connection.execute(query.where(passages.c.id.in_(batch))).all()


def _save(database: Database, embedder_id: str, vectors: dict[str, Int8], digests: dict[int, str]) -> None:
    with database.write(LIBRARY) as connection:
        wanted = vectors.keys() & {digests[key] for key in still_stored(connection, digests)}
        mine = embeddings.c.embedder_id == embedder_id
        connection.execute(delete(embeddings).where(mine, embeddings.c.digest.in_(wanted)))
        rows = [
            {"digest": digest, "embedder_id": embedder_id, "vector": vectors[digest].tobytes()}
            for digest in wanted
        ]
        if rows:
            connection.execute(insert(embeddings), rows)
