"""The page's Models screen: each provider's state, and its settings."""

import re
from dataclasses import dataclass
from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel

from agent_smith.app import App
from agent_smith.config.addresses import host_of, is_loopback
from agent_smith.config.schema import ProviderKind
from agent_smith.providers.base import Model
from agent_smith.server.context import CurrentApp

router = APIRouter(prefix="/api/providers")

Readiness = Literal["ready", "checking", "unreachable", "unauthorized", "failing", "offline"]
_FAILURES: dict[str, Readiness] = {
    "provider_unreachable": "unreachable",
    "provider_unauthorized": "unauthorized",
}
_WHERE_TO_SET_IT = re.compile(r" \(on the Models screen[^)]*\)")  # which is where this is read


@dataclass(frozen=True, slots=True)
class ProviderState:
    name: str
    kind: ProviderKind
    state: Readiness
    error: str | None
    models: list[Model]
    model: str | None = None  # the default that its settings name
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


@router.get("")
async def provider_states(app: CurrentApp) -> ProviderStates:
    catalogue = app.catalogue
    for listing in catalogue.listings.values():
        listing.check_thoroughly()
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


def _state(app: App, name: str) -> ProviderState:
    catalogue = app.catalogue
    listing, models, config = catalogue.listings[name], catalogue.offered(name), catalogue.settings(name)
    state: Readiness = "ready" if listing.checked else "checking"
    if not catalogue.may_contact(name):
        state = "offline"
    elif listing.error:
        state = _FAILURES.get(listing.error.code, "failing")
    return ProviderState(
        name=name,
        kind=config.kind,
        state=state,
        error=_WHERE_TO_SET_IT.sub("", str(listing.error)) if listing.error else None,
        models=models,
        model=config.model,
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
