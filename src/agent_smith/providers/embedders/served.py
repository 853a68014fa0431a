"""Embedders behind HTTP: Ollama's, and OpenAI's or a compatible server's."""

from collections.abc import Sequence
from typing import Any

import httpx2
import numpy as np
from numpy.typing import NDArray

from agent_smith.config.schema import ProviderConfig
from agent_smith.providers.embedders.base import EmbedderBusyError, EmbedderError, TextKind, unit
from agent_smith.providers.retry_after import retry_after

DEFAULT_MODELS = {"ollama": "nomic-embed-text", "openai": "text-embedding-3-small"}

# From the model cards. Ollama adds none of them.
_PREFIXES: dict[str, dict[TextKind, str]] = {
    "nomic-embed-text": {"query": "search_query: ", "document": "search_document: "},
}
_SECONDS: dict[TextKind, float] = {"query": 3, "document": 120}
_MAX_CHARACTERS = 2000
_MAX_TEXTS = 64


class ServedEmbedder:
    def __init__(self, provider: ProviderConfig, model: str) -> None:
        self._provider = provider
        self._model = model
        self.id = f"{provider.kind}:{model.removesuffix(':latest')}"
        self._prefixes = next((known for name, known in _PREFIXES.items() if name in model), {})
        self.dim = 0
        key = provider.api_key
        self._client = httpx2.Client(
            base_url=provider.base_url,
            headers={"Authorization": f"Bearer {key.get_secret_value()}"} if key else {},
            trust_env=provider.is_remote,  # a proxy has no business with local traffic
        )

    def embed(self, texts: Sequence[str], kind: TextKind = "document") -> NDArray[np.float32]:
        inputs = [self._prefixes.get(kind, "") + (text[:_MAX_CHARACTERS] or " ") for text in texts]
        try:
            rows = [
                row
                for start in range(0, len(inputs), _MAX_TEXTS)
                for row in self._request(inputs[start : start + _MAX_TEXTS], kind)
            ]
            vectors = np.array(rows, np.float32).reshape(len(texts), -1)
            if len(rows) != len(texts) or not vectors.size or not np.isfinite(vectors).all():
                raise ValueError("the vectors are missing or not numbers")
        except httpx2.HTTPError as error:
            down = isinstance(error, httpx2.ConnectError) and not self._provider.is_remote
            failure = EmbedderError if down else EmbedderBusyError
            raise failure(f"Cannot reach the embedder {self.id}: {str(error) or 'no answer'}.") from error
        except (ValueError, KeyError, TypeError) as error:
            raise EmbedderError(
                f"The embedder {self.id} gave an answer that cannot be used: {error}."
            ) from error
        self.dim = vectors.shape[1]
        return unit(vectors)

    def _request(self, inputs: list[str], kind: TextKind) -> list[Any]:
        is_ollama = self._provider.kind == "ollama"
        options = {"keep_alive": self._provider.keep_alive} if is_ollama else {"encoding_format": "float"}
        response = self._client.post(
            "api/embed" if is_ollama else "embeddings",
            json={"model": self._model, "input": inputs, **options},
            timeout=_SECONDS[kind],
        )
        if response.is_success:
            answer = response.json()
            if is_ollama:
                return list(answer["embeddings"])
            return [row["embedding"] for row in sorted(answer["data"], key=lambda row: row["index"])]
        if "context length" in response.text and max(map(len, inputs)) > 100:
            # Ollama refuses some long inputs even when told to truncate, and one fails the batch.
            if len(inputs) == 1:
                return self._request([inputs[0][: len(inputs[0]) * 2 // 3]], kind)
            return [row for text in inputs for row in self._request([text], kind)]
        raise self._failure(response)

    def _failure(self, response: httpx2.Response) -> EmbedderError:
        status, key = response.status_code, self._provider.api_key
        message = f"The embedder {self.id} answered {status}"
        if status == 401:  # not quoted: servers echo parts of the key here
            return EmbedderError(f"{message}. Check its api_key.")
        said = response.text.replace(key.get_secret_value(), "[key]") if key else response.text
        message += f": {said[:200].strip()}."
        if status >= 500 or (status in (408, 429) and "insufficient_quota" not in said):
            return EmbedderBusyError(message, retry_after(response.headers))
        missing = status == 404 and self._provider.kind == "ollama"
        return EmbedderError(f"{message} Run `ollama pull {self._model}`." if missing else message)
