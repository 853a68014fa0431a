"""OpenAI's embeddings, from the library's embedder or from any provider's model."""

import asyncio
import base64
import struct
from typing import Annotated, Literal

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from agent_smith.app import App
from agent_smith.errors import InvalidRequestError, NotFoundError
from agent_smith.providers.catalogue import refused_offline
from agent_smith.providers.http import HttpProvider
from agent_smith.server.context import CurrentApp
from agent_smith.server.sse import SlowJson
from agent_smith.text.tokens import tokens_in

router = APIRouter()
_Input = Annotated[str, Field(min_length=1)]
_BATCH = 32  # between batches, a client that has left stops the work


class EmbeddingsRequest(BaseModel):
    model: str | None = None
    input: _Input | Annotated[list[_Input], Field(min_length=1, max_length=2048)]
    encoding_format: Literal["float", "base64"] | None = None
    dimensions: Annotated[int, Field(ge=1, le=65_536)] | None = None


@router.post("/v1/embeddings")
async def embeddings(body: EmbeddingsRequest, app: CurrentApp) -> Response:
    return SlowJson(lambda: _reply(body, app))


async def _reply(body: EmbeddingsRequest, app: App) -> object:
    texts = [body.input] if isinstance(body.input, str) else body.input
    model, vectors = await _embed(app, body.model or "builtin", texts, body.dimensions)
    if body.dimensions not in (None, len(vectors[0])):
        raise InvalidRequestError(
            f"{model} makes vectors of {len(vectors[0])} numbers. Leave `dimensions` out.",
            code="unsupported_parameter",
            param="dimensions",
        )
    packed = body.encoding_format == "base64"
    data = [
        {"object": "embedding", "index": index, "embedding": _base64(vector) if packed else vector}
        for index, vector in enumerate(vectors)
    ]
    tokens = sum(map(tokens_in, texts))
    return {
        "object": "list",
        "model": model,
        "data": data,
        "usage": {"prompt_tokens": tokens, "total_tokens": tokens},
    }


async def _embed(
    app: App, model: str, texts: list[str], dimensions: int | None
) -> tuple[str, list[list[float]]]:
    provider_name, name = app.catalogue.split(model)
    provider = app.catalogue.provider(provider_name or await app.catalogue.default_provider())
    if isinstance(provider, HttpProvider):
        if app.config.offline and await provider.is_remote(name):
            raise refused_offline(model)
        return f"{provider.name}/{name}", await provider.embed(name, texts, dimensions)
    embedder = await asyncio.to_thread(app.library.embedder, wait=True) if provider_name else None
    if embedder is None:
        raise NotFoundError(
            f"There is no embedding model `{model}`. Use `builtin`, with knowledge.embedder set and loaded, "
            "or a provider's, such as ollama/nomic-embed-text.",
            code="model_not_found",
            param="model",
        )
    vectors: list[list[float]] = []
    for start in range(0, len(texts), _BATCH):
        vectors += (
            await asyncio.to_thread(embedder.embed, texts[start : start + _BATCH], "document")
        ).tolist()
    return embedder.id, vectors


def _base64(vector: list[float]) -> str:
    return base64.b64encode(struct.pack(f"<{len(vector)}f", *vector)).decode()
