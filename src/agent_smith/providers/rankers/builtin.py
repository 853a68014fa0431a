"""An int8 cross-encoder, in this process. It was trained on English."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from agent_smith.providers.encoders.encoder import Encoder, loading, workers
from agent_smith.providers.encoders.files import RANKER
from agent_smith.providers.encoders.tokens import JsonTokenizer


class Ranker:
    def __init__(self, folder: Path, max_tokens: int = 512) -> None:
        with loading(folder):
            self._encoder = Encoder(folder)
            self._tokenizer = JsonTokenizer(folder / RANKER.tokenizer, max_tokens)
        self._pool = workers("rank")

    def score(self, question: str, passages: Sequence[str]) -> NDArray[np.float32]:
        """A logit for each passage: about -11 for an unrelated one, and above 0 for a likely answer."""

        def one(passage: str) -> float:
            pair = self._tokenizer.encode(question, passage)
            return float(self._encoder.run(pair.ids, pair.type_ids)[0])

        return np.array(list(self._pool.map(one, passages)), np.float32)
