"""One collection's vectors from one model: an int8 matrix in a file that only grows, memory-mapped."""

import hashlib
import secrets
import zlib
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import simsimd
from numpy.typing import NDArray

from agent_smith.knowledge.index.layout import Ids, Layout

Int8 = NDArray[np.int8]
_READ_WHOLE = 1000  # rows


def quantise(vectors: NDArray[np.float32]) -> Int8:
    peaks = np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-12)
    return np.asarray(np.rint(vectors * (127 / peaks)), np.int8)


class Vectors:
    """One unchanging view: rows in the order of their passages' ids, some of which may be deleted."""

    def __init__(self, ids: Ids, matrix: Int8, layout: Layout) -> None:
        self.ids = np.ascontiguousarray(ids)
        self.matrix = matrix
        self.alive = layout.holds(self.ids)
        self.size = int(self.alive.sum())
        self.dim = matrix.shape[1]

    def nearest(self, query: Int8, limit: int) -> dict[int, float]:
        distances = _distances(query, self.matrix)[0]
        if self.size < len(self.ids):
            distances[~self.alive] = np.inf
        limit = min(limit, self.size)
        if not limit:
            return {}
        # The best of a sample bounds the best of all, which spares partitioning every row.
        sample = distances[:: max(1, len(distances) // (limit * 40))]
        rows = np.flatnonzero(distances <= np.partition(sample, limit - 1)[limit - 1])
        rows = rows[np.argsort(distances[rows], kind="stable")[:limit]]
        return dict(zip(self.ids[rows].tolist(), (1 - distances[rows]).tolist(), strict=True))

    def cosines(self, queries: Int8, ids: Ids) -> NDArray[np.float32]:
        """A row for each query; NaN for a passage that has no vector yet, or that was refused one."""
        rows = np.minimum(np.searchsorted(self.ids, ids), len(self.ids) - 1)
        known = (self.ids[rows] == ids) & self.matrix[rows].any(axis=1)
        return np.where(known, 1 - _distances(queries, self.matrix[rows]), np.float32("nan"))


def _distances(queries: Int8, matrix: Int8) -> NDArray[np.float32]:
    found = simsimd.cdist(np.atleast_2d(queries), matrix, metric="cosine", out_dtype="float32")
    return np.array(found, np.float32).reshape(-1, len(matrix))


@dataclass(frozen=True, slots=True)
class Manifest:
    """Replaced in one step after each append. Whatever the file holds beyond `rows` does not count."""

    file: str
    dim: int
    rows: int = 0
    checksum: int = 0


class VectorFile:
    """Any process may read. Only the holder of the collection's vector lock writes."""

    def __init__(self, folder: Path, name: str) -> None:
        self._path = folder / f"{name}.json"
        self._checked = Manifest("", 0)
        self._last: tuple[bytes, int, Vectors | None] = (b"", 0, None)

    @staticmethod
    def name_for(embedder_id: str) -> str:
        return f"vectors-{hashlib.sha256(embedder_id.encode()).hexdigest()[:16]}"

    @staticmethod
    def names_in(folder: Path) -> list[str]:
        return [path.stem for path in folder.glob("vectors-*.json")]

    def view(self, layout: Layout) -> Vectors | None:
        """None if there are none, or they are damaged."""
        try:
            stated = self._path.read_bytes()
            last_stated, last_revision, vectors = self._last
            manifest = Manifest(**orjson.loads(stated))
            path = self._path.with_name(manifest.file)
            # Touching a mapped page that was cut off would end the process.
            if path.stat().st_size < manifest.rows * (manifest.dim + 8):
                return None
            if (stated, layout.revision) != (last_stated, last_revision):
                records = _records(path, manifest)
                vectors = (
                    Vectors(records["id"], records["vector"], layout)
                    if self._check(manifest, records)
                    else None
                )
                self._last = stated, layout.revision, vectors
        except (OSError, ValueError, TypeError):
            return None
        return vectors

    def append(self, ids: Ids, matrix: Int8) -> None:
        """Adds to the rows that `view` last returned, or to what `keep_only` has left of them."""
        manifest = Manifest(**orjson.loads(self._path.read_bytes()))
        self._write(replace(manifest, dim=matrix.shape[1]), ids, matrix)

    def replace(self, ids: Ids, matrix: Int8) -> None:
        name = f"{self._path.stem}.{secrets.token_hex(4)}.i8"
        self._path.with_name(name).touch()
        self._write(Manifest(name, matrix.shape[1]), ids, matrix)
        for old in self._path.parent.glob(f"{self._path.stem}.*.i8"):
            if old.name != name:
                with suppress(OSError):  # Windows keeps a file that is mapped; it goes next time
                    old.unlink()

    def keep_only(self, layout: Layout) -> None:
        """Drops the rows of passages that are gone."""
        have = self.view(layout)
        if have is None:  # empty or damaged: whatever its files hold is of no use
            self.replace(np.empty(0, np.int64), np.empty((0, 1), np.int8))
        elif have.size < len(have.ids):
            self.replace(have.ids[have.alive], have.matrix[have.alive])

    def _write(self, manifest: Manifest, ids: Ids, matrix: Int8) -> None:
        records = np.empty(len(ids), _record(manifest.dim))
        records["id"], records["vector"] = ids, matrix
        with self._path.with_name(manifest.file).open("r+b") as file:
            file.seek(manifest.rows * records.itemsize)
            file.write(records.data)
        checksum = zlib.crc32(records.data, manifest.checksum)
        draft = self._path.with_suffix(".new")
        draft.write_bytes(
            orjson.dumps(Manifest(manifest.file, manifest.dim, manifest.rows + len(ids), checksum))
        )
        draft.replace(self._path)

    def _check(self, manifest: Manifest, records: NDArray[Any]) -> bool:
        known = self._checked if self._checked.file == manifest.file else Manifest("", 0)
        if zlib.crc32(records[known.rows :].data, known.checksum) != manifest.checksum:
            return False
        self._checked = manifest
        return True


def _records(path: Path, manifest: Manifest) -> NDArray[Any]:
    """A small file is read: a map keeps it open, and a server may have thousands of small collections."""
    kind = _record(manifest.dim)
    if 0 < manifest.rows <= _READ_WHOLE:
        return np.fromfile(path, kind, manifest.rows)
    return np.memmap(path, kind, "r", shape=manifest.rows).view(np.ndarray)


def _record(dim: int) -> np.dtype[np.void]:
    return np.dtype([("id", "<i8"), ("vector", "i1", dim)])
