"""Embedders behind HTTP: Ollama's, and OpenAI's or a compatible server's."""

import asyncio
import threading
from collections.abc import Sequence
from concurrent.futures import CancelledError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agent_smith.config.schema import ProviderConfig
from agent_smith.errors import ContextOverflowError, InvalidRequestError, NotFoundError, SmithError
from agent_smith.providers.embedders.base import EmbedderBusyError, EmbedderError, TextKind, unit
from agent_smith.providers.endpoint import Endpoint, bearer
from agent_smith.providers.retries import TransientError

DEFAULT_MODELS = {"ollama": "nomic-embed-text", "openai": "text-embedding-3-small"}

# From the model cards. Ollama adds none of them.
_PREFIXES: dict[str, dict[TextKind, str]] = {
    "nomic-embed-text": {"query": "search_query: ", "document": "search_document: "},
}
_SECONDS: dict[TextKind, float] = {"query": 3, "document": 120}
_MAX_CHARACTERS, _MIN_CHARACTERS = 2000, 100
_MAX_TEXTS = 64


class ServedEmbedder:
    """It is called from threads, so its requests run on an event loop of their own."""

    def __init__(self, name: str, provider: ProviderConfig, model: str) -> None:
        self.id = f"{provider.kind}:{model.removesuffix(':latest')}"
        self.dim = 0
        self._provider = provider
        self._model = model
        self._prefixes = next((known for name, known in _PREFIXES.items() if name in model), {})
        self._endpoint = Endpoint(name, provider, bearer)
        self._runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        self._loop = self._runner.get_loop()
        self._closed = asyncio.Event()
        self._thread = threading.Thread(target=self._run_until_closed, name="embed", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._closed.set)
        self._thread.join()

    def embed(self, texts: Sequence[str], kind: TextKind = "document") -> NDArray[np.float32]:
        cut = [text[:_MAX_CHARACTERS].encode(errors="replace").decode() or " " for text in texts]
        inputs = [self._prefixes.get(kind, "") + text for text in cut]
        try:
            rows = [
                row
                for start in range(0, len(inputs), _MAX_TEXTS)
                for row in self._wait_for(inputs[start : start + _MAX_TEXTS], _SECONDS[kind])
            ]
            vectors = np.array(rows, np.float32).reshape(len(texts), -1)
            if len(rows) != len(texts) or not np.isfinite(vectors).all() or not vectors.any(axis=1).all():
                raise ValueError("the vectors are missing or not numbers")
        except (ValueError, KeyError, TypeError) as error:
            message = f"The embedder {self.id} gave an answer that cannot be used: {error}."
            raise EmbedderError(message, blames_text=True) from error
        self.dim = vectors.shape[1]
        return unit(vectors)

    def _run_until_closed(self) -> None:
        with self._runner:
            self._runner.run(self._closed.wait())
            self._runner.run(self._endpoint.close())

    def _wait_for(self, inputs: list[str], seconds: float) -> list[Any]:
        failed = f"The embedder {self.id} failed."
        if self._closed.is_set():
            raise EmbedderError(f"{failed} It has been closed.")
        try:
            # A late request is left to finish: Ollama gives up loading a model when its client leaves.
            return asyncio.run_coroutine_threadsafe(self._request(inputs), self._loop).result(seconds)
        except (TimeoutError, CancelledError):
            raise EmbedderBusyError(f"{failed} It did not answer within {seconds:g} s.") from None
        except TransientError as failure:
            # Ollama answers 500 for a text whose vector is not a number.
            message, blames_text = f"{failed} {_sentence(failure.error)}", failure.status == 500
            raise EmbedderBusyError(message, failure.retry_after, blames_text=blames_text) from None
        except SmithError as error:
            missing = isinstance(error, NotFoundError) and self._provider.kind == "ollama"
            advice = f" Run `ollama pull {self._model}`." if missing else ""
            refused = isinstance(error, InvalidRequestError | ContextOverflowError)
            raise EmbedderError(f"{failed} {_sentence(error)}{advice}", blames_text=refused) from error

    async def _request(self, inputs: list[str]) -> list[Any]:
        body: dict[str, Any] = {"model": self._model, "input": inputs}
        try:
            if self._provider.kind == "ollama":
                body |= {"keep_alive": self._provider.keep_alive}
                return list((await self._endpoint.json("/api/embed", body, slow=True))["embeddings"])
            answer = await self._endpoint.json("/embeddings", body | {"encoding_format": "float"}, slow=True)
            return [row["embedding"] for row in sorted(answer["data"], key=lambda row: row["index"])]
        except ContextOverflowError:
            # Ollama refuses some long inputs even when told to truncate, and one fails the batch.
            if len(inputs) > 1:
                return [row for text in inputs for row in await self._request([text])]
            if len(inputs[0]) <= _MIN_CHARACTERS:
                raise
            return await self._request([inputs[0][: len(inputs[0]) * 2 // 3]])


def _sentence(error: SmithError) -> str:
    return f"{str(error).rstrip('.')}."
