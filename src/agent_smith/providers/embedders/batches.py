"""Embeds texts so that one which the model refuses does not cost the others their vectors."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from agent_smith.providers.embedders.base import Embedder, EmbedderError


def embed_each(embedder: Embedder, texts: Sequence[str], *, is_retry: bool = False) -> NDArray[np.float32]:
    """A text that is refused twice, while a harmless one is not, gets zeros. Other failures are raised."""
    try:
        return embedder.embed(texts)
    except EmbedderError as error:
        if not error.blames_text:
            raise
    harmless = embedder.embed(["Is this text accepted?"])
    if len(texts) == 1:
        return np.zeros_like(harmless) if is_retry else embed_each(embedder, texts, is_retry=True)
    half = len(texts) // 2
    return np.vstack([embed_each(embedder, texts[:half]), embed_each(embedder, texts[half:])])
