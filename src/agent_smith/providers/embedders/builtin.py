"""int8 MiniLM on ONNX Runtime, in this process."""

import os
import re
import threading
import zlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
import tokenizers
from numpy.typing import NDArray

from agent_smith.providers.embedders.base import EmbedderError, TextKind, unit

_MAX_TOKENS = 256  # what the model was trained on
_WORD = re.compile(r"[^\W\d_]{2,}")


class BuiltinEmbedder:
    def __init__(self, model: Path, tokenizer: Path) -> None:
        options = onnxruntime.SessionOptions()
        # Whole texts side by side are faster than threads within one text, and leave no thread spinning.
        options.intra_op_num_threads = 1
        options.enable_cpu_mem_arena = False
        options.enable_mem_pattern = False  # it plans one block for each length of text, and lengths vary
        options.log_severity_level = 4
        onnxruntime.disable_telemetry_events()
        try:
            self.id = f"builtin:minilm-{zlib.crc32(model.read_bytes()):08x}"
            self._session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
            splitter = tokenizers.Tokenizer.from_file(tokenizer)
        except Exception as error:  # neither library has a narrower base class
            raise EmbedderError(
                f"Cannot load the embedder from {model}: {error}. Delete the file and fetch it again."
            ) from error
        splitter.padding = None
        splitter.truncation = tokenizers.Truncation(_MAX_TOKENS)
        self._tokenizer = splitter.compile()
        self._tokenizing = threading.Lock()  # each call that overlaps another keeps 2 MB for good
        self._inputs = [given.name for given in self._session.get_inputs()]
        self._pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 4), "embed")
        self.dim = len(self._embed_one(""))

    def embed(self, texts: Sequence[str], kind: TextKind = "document") -> NDArray[np.float32]:
        # A question does not queue behind an ingest.
        each = map if kind == "query" else self._pool.map
        return unit(np.array(list(each(self._embed_one, texts)), np.float32).reshape(len(texts), self.dim))

    def fluency(self, text: str) -> float:
        """The model knows English only, so this follows the share of words that its vocabulary has whole."""
        words = _WORD.findall(text[:2000].lower())
        known = sum(len(word) for word in words if word.isascii() and self._tokenizer.token_to_id(word))
        share = known / max(sum(map(len, words)), 1)
        return min(max((share - 0.25) / 0.35, 0.0), 1.0)

    def _embed_one(self, text: str) -> NDArray[np.float32]:
        # Unbatched: padding wastes time, and int8 scaling would let a text's neighbours change its vector.
        with self._tokenizing:
            ids = np.array([self._tokenizer.encode(text[: _MAX_TOKENS * 16]).ids], np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        states = self._session.run(None, {name: given[name] for name in self._inputs})[0]
        return np.asarray(states[0].mean(axis=0), np.float32)
