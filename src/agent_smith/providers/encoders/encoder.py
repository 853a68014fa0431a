"""Runs a converted encoder on ONNX Runtime."""

import mmap
import os
import weakref
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from agent_smith.providers.encoders.files import GRAPH, WORDS, EncoderError


class Encoder:
    """Takes one text at a time: padding wastes time, and int8 scaling would let texts affect each other."""

    def __init__(self, folder: Path) -> None:
        self._session = open_session(folder / GRAPH)
        table = np.load(folder / WORDS, mmap_mode="r")
        self._record, self._offset = table.dtype, table.offset
        self._words = (folder / WORDS).open("rb")
        weakref.finalize(self, self._words.close)

    def run(self, ids: Sequence[int], types: Sequence[int] | None = None) -> NDArray[np.float32]:
        # Mapped for this text only, or the whole table would come to count as the process's memory.
        with mmap.mmap(self._words.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
            rows = np.frombuffer(mapped, self._record, offset=self._offset).take(ids)
        inputs = {
            "words": (rows["vector"] * rows["scale"][:, None])[None],
            "types": np.array([types or [0] * len(ids)], np.int64),
            "positions": np.arange(len(ids), dtype=np.int64)[None],
        }
        return np.asarray(self._session.run(None, inputs)[0][0, 0])


def open_session(graph: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # see `workers`
    options.enable_cpu_mem_arena = False
    options.enable_mem_pattern = False  # it plans one block for each length of text, and lengths vary
    options.log_severity_level = 4
    onnxruntime.disable_telemetry_events()
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def workers(name: str) -> ThreadPoolExecutor:
    """Whole texts side by side are faster than threads within one text, and leave no thread spinning."""
    return ThreadPoolExecutor(min(os.cpu_count() or 1, 4), name)


@contextmanager
def loading(folder: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the runtime and the tokenizers have no narrower base class
        raise EncoderError(
            f"Cannot load the model in {folder}: {error}. Delete the folder and fetch it again."
        ) from error
