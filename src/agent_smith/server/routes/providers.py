"""The page's Models screen: each provider's state, its settings, and pulling an Ollama model."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from agent_smith.app import App
from agent_smith.config.addresses import host_of, is_loopback
from agent_smith.config.schema import ProviderKind
from agent_smith.errors import InvalidRequestError
from agent_smith.providers.base import Model, PullProgress
from agent_smith.providers.ollama import Ollama
from agent_smith.server.context import CurrentApp
from agent_smith.server.sse import EventStream, frame

router = APIRouter(prefix="/api/providers")


@dataclass(frozen=True, slots=True)
class ProviderState:
    name: str
    kind: ProviderKind
    state: Literal["ready", "checking", "unreachable", "offline"]
    error: str | None
    models: list[Model]
    base_url: str | None = None
    remote: bool = False
    loopback: bool = True
    in_config: bool = False
    has_key: bool = False
    context_length: int | None = None
    allow_documents: bool = False
    web_search: bool | Literal["ask"] = False  # the default for its models
    think: bool = False
    saved: bool = False  # has settings made in the page, which can be removed


@dataclass(frozen=True, slots=True)
class ProviderStates:
    providers: list[ProviderState]
    default_model: str | None


class ProviderChanges(BaseModel):
    """Only the fields that are sent change."""

    kind: ProviderKind | None = None
    base_url: str | None = None
    api_key: str | None = None
    model: str | None = None
    context_length: int | None = None
    allow_documents: bool | None = None


class Pull(BaseModel):
    model: Annotated[str, Field(min_length=1, max_length=300)]


@router.get("")
async def provider_states(app: CurrentApp) -> ProviderStates:
    catalogue = app.catalogue
    await catalogue.models()
    default = await catalogue.default_provider(patient=False)
    model = catalogue.default_model(default)
    listed = (one.id for one in catalogue.offered(default) if one.name in (model, f"{model}:latest"))
    return ProviderStates(
        [_state(app, name) for name in catalogue.listings], next(listed, model and f"{default}/{model}")
    )


@router.put("/{name}")
async def save_provider(name: str, changes: ProviderChanges, app: CurrentApp) -> ProviderStates:
    await app.catalogue.save(name, changes.model_dump(exclude_unset=True))
    return await provider_states(app)


@router.delete("/{name}")
async def remove_provider(name: str, app: CurrentApp) -> ProviderStates:
    await app.catalogue.remove_saved(name)
    return await provider_states(app)


@router.post("/{name}/pull", response_class=EventStream, responses={200: {"model": PullProgress}})
async def pull_model(name: str, pull: Pull, app: CurrentApp) -> EventStream:
    provider = app.catalogue.provider(name)
    if not isinstance(provider, Ollama):
        raise InvalidRequestError(f"{name} is not an Ollama server, so it cannot pull models.")
    listing = app.catalogue.listings[name]
    if app.config.offline:
        raise InvalidRequestError("agent-smith runs offline, so it downloads nothing.", code="offline")

    async def frames() -> AsyncGenerator[bytes, None]:
        async with aclosing(provider.pull(pull.model.strip())) as steps:
            async for step in steps:
                listing.expire()
                yield frame(step)

    return EventStream(frames())


def _state(app: App, name: str) -> ProviderState:
    catalogue = app.catalogue
    listing, models = catalogue.listings[name], catalogue.offered(name)
    config = listing.provider.config
    assert config
    state: Literal["ready", "checking", "unreachable", "offline"]
    if not catalogue.may_contact(name):
        state = "offline"
    else:
        state = "unreachable" if listing.error else "ready" if listing.checked else "checking"
    return ProviderState(
        name=name,
        kind=config.kind,
        state=state,
        error=str(listing.error) if listing.error else None,
        models=models,
        base_url=config.base_url,
        remote=config.is_remote,
        loopback=is_loopback(host_of(config.base_url)),
        in_config=name in app.config.providers,
        has_key=config.api_key is not None,
        context_length=config.context_length,
        allow_documents=config.allow_documents,
        web_search=config.searches_web,
        think=bool(config.think),
        saved=name in catalogue.saved,
    )
