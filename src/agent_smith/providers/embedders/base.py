"""What every embedder offers."""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Literal, Protocol

from agent_smith.errors import ProviderError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

TextKind = Literal["query", "document"]


class EmbedderError(ProviderError):
    code = "embedder_unavailable"

    def __init__(self, message: str, *, blames_text: bool = False) -> None:
        super().__init__(message)
        self.blames_text = blames_text  # the cause may be one of the texts


class EmbedderBusyError(EmbedderError):
    """A failure that may pass."""

    def __init__(self, message: str, retry_after: float | None = None, *, blames_text: bool = False) -> None:
        super().__init__(message, blames_text=blames_text)
        self.retry_after = retry_after


class Embedder(Hashable, Protocol):
    id: str  # names the model: vectors with different ids never meet

    @property
    def dim(self) -> int:
        """0 until a server has answered once."""

    def embed(self, texts: Sequence[str], kind: TextKind = "document") -> "NDArray[np.float32]":
        """One unit vector for each text. Raises `EmbedderError`."""


def unit(vectors: "NDArray[np.float32]") -> "NDArray[np.float32]":
    import numpy as np

    lengths = np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
    return np.asarray(vectors / lengths, dtype=np.float32)
