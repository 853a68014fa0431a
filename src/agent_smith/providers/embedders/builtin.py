"""The embedders that run in this process."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from agent_smith.providers.embedders.base import TextKind, unit
from agent_smith.providers.encoders.encoder import Encoder, loading, open_session, workers
from agent_smith.providers.encoders.files import EMBEDDER
from agent_smith.providers.encoders.tokens import JsonTokenizer, UnigramTokenizer


class LocalEmbedder(ABC):
    def __init__(self, name: str) -> None:
        self.id = f"builtin:{name}"
        self.dim = len(self._embed_one(""))
        self._pool = workers("embed")

    def embed(self, texts: Sequence[str], kind: TextKind = "document") -> NDArray[np.float32]:
        # A question does not queue behind an ingest.
        each = map if kind == "query" else self._pool.map
        return unit(np.array(list(each(self._embed_one, texts)), np.float32).reshape(len(texts), self.dim))

    @abstractmethod
    def _embed_one(self, text: str) -> NDArray[np.float32]: ...


class BuiltinEmbedder(LocalEmbedder):
    def __init__(self, folder: Path) -> None:
        with loading(folder):
            self._encoder = Encoder(folder)
            self._tokenizer = UnigramTokenizer(folder / EMBEDDER.tokenizer, max_tokens=512)
            super().__init__(EMBEDDER.name)

    def _embed_one(self, text: str) -> NDArray[np.float32]:
        return self._encoder.run(self._tokenizer.encode(text))


class OnnxEmbedder(LocalEmbedder):
    """A sentence-transformers model in ONNX with mean pooling, such as all-MiniLM-L6-v2."""

    def __init__(self, model: Path, tokenizer: Path) -> None:
        with loading(tokenizer.parent):
            self._session = open_session(model)
            self._tokenizer = JsonTokenizer(tokenizer, max_tokens=256)
            self._inputs = [given.name for given in self._session.get_inputs()]
            super().__init__(f"minilm-{zlib.crc32(model.read_bytes()):08x}")  # stored vectors bear this name

    def _embed_one(self, text: str) -> NDArray[np.float32]:
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        states = self._session.run(None, {name: given[name] for name in self._inputs})[0]
        return np.asarray(states[0].mean(axis=0), np.float32)
