"""Every provider and its models; turns a model id, or none, into the model that will answer."""

import asyncio
from collections.abc import Mapping
from typing import Any

from agent_smith.config import Config
from agent_smith.errors import ConfigError, ForbiddenError, InvalidRequestError, NotFoundError, ProviderError
from agent_smith.providers.anthropic import Anthropic
from agent_smith.providers.base import Model, Provider
from agent_smith.providers.builtin.provider import BuiltinModels
from agent_smith.providers.listing import ModelListing
from agent_smith.providers.ollama import Ollama
from agent_smith.providers.openai import OpenAI
from agent_smith.providers.quote import QUOTE, Quote
from agent_smith.providers.saved import SavedProviders
from agent_smith.store import Database
from agent_smith.store.settings import current_setting, write_setting

_KINDS: Mapping[str, type[Ollama | OpenAI | Anthropic | BuiltinModels]] = {
    "ollama": Ollama,
    "openai": OpenAI,
    "anthropic": Anthropic,
    "builtin": BuiltinModels,
}
_VENDOR_MODELS = {"openai": "gpt-4o-mini", "anthropic": "claude-sonnet-4-6"}
_HAD_LOCAL = "had_local_model"


class Catalogue:
    def __init__(self, config: Config, database: Database) -> None:
        self._config = config
        self._database = database
        self._had_local: bool = current_setting(database, _HAD_LOCAL, False)
        self.saved = SavedProviders(config, database)
        self._saving = asyncio.Lock()
        self.listings: dict[str, ModelListing] = {}
        self._retired: list[ModelListing] = []  # answers may still be streaming from them
        self._connect()
        self._preferred, self._preferred_model = config.default_provider, ""
        if self._preferred and self._preferred not in self.listings:
            raise ConfigError(f"{config.source}: default_provider: {self._unknown(self._preferred)}")

    def prefer(self, provider_name: str | None, model_id: str | None) -> None:
        """Makes the choice of `--provider` and `--model` the default."""
        named, model = self.split(model_id or "")
        if provider_name and named != provider_name:  # such as OpenRouter's `openai/gpt-4o`
            named, model = provider_name, model_id or ""
        if named:
            self.provider(named)
        self._preferred, self._preferred_model = named or self._preferred, model

    def provider(self, name: str) -> Provider:
        if name not in self.listings:
            raise NotFoundError(self._unknown(name), code="model_not_found", param="model")
        if not self.may_contact(name):
            raise refused_offline(name)
        return self.listings[name].provider

    def may_contact(self, name: str) -> bool:
        config = self.listings[name].provider.config
        return not (self._config.offline and config and config.is_remote)

    def split(self, model_id: str) -> tuple[str | None, str]:
        """The provider that an id names, if any, and the rest of it."""
        prefix, slash, rest = model_id.partition("/")
        if prefix in self.listings or (slash and prefix in _KINDS and not self._preferred):
            return prefix, rest
        return None, model_id

    async def models(self) -> list[Model]:
        reachable = [listing for name, listing in self.listings.items() if self.may_contact(name)]
        await asyncio.gather(*(listing.update() for listing in reachable))
        return [model for name in self.listings for model in self.offered(name)]

    def offered(self, name: str) -> list[Model]:
        return [model for model in self.listings[name].models if not (model.remote and self._config.offline)]

    async def resolve(self, model_id: str | None) -> tuple[Provider, Model]:
        provider_name, name = self.split(model_id or "")
        if provider_name is None:
            provider_name, name = await self.default_provider(), name or self._preferred_model
            if name and not await self._answers_to(provider_name, name):
                provider_name = "ollama"  # a model that was asked for fails, with Ollama's own reason
        provider = self.provider(provider_name)
        model = await provider.model(name or await self._awaited_default_model(provider_name))
        if model is QUOTE:
            return Quote(), model
        if model.remote and self._config.offline:
            raise refused_offline(model.id)
        if not (model.remote or self._had_local):
            self._had_local = True
            await asyncio.to_thread(self._note_local_use)
        return provider, model

    async def _answers_to(self, default: str, model_name: str) -> bool:
        """A default that nobody chose, and that is no local server, gets only the models that it lists."""
        listing = self.listings[default]
        config = listing.provider.config
        if self._preferred or (config and config.kind != "builtin" and not config.is_remote):
            return True
        await listing.update(patient=True)
        return any(model.name == model_name for model in listing.models)

    def default_model(self, provider_name: str) -> str | None:
        config = self.listings[provider_name].provider.config
        if self._preferred_model and provider_name == (self._preferred or "ollama"):
            return self._preferred_model
        assert config
        if config.model:
            return config.model
        if provider_name in _VENDOR_MODELS and config.is_remote:
            return _VENDOR_MODELS[provider_name]
        # Ollama's cloud models answer only when they are named.
        return next((m.name for m in self.offered(provider_name) if m.remote == config.is_remote), None)

    async def default_provider(self, *, patient: bool = True) -> str:
        """When no local provider answers at once, `patient` waits for those not yet known to be down."""
        if self._preferred:
            return self._preferred
        configs = {name: c for name, listing in self.listings.items() if (c := listing.provider.config)}
        local = {name: self.listings[name] for name, config in configs.items() if not config.is_remote}
        for wait in (False, patient):
            for name, listing in local.items():
                if not (configs[name].model or self._preferred_model):
                    await listing.update(patient=wait and not listing.error)
                if (
                    name in self.listings
                    and (model := self.default_model(name))
                    and f"{name}/{model}" != QUOTE.id
                ):
                    return name
        # Whoever has used a local model is not moved to a hosted one on the day that it is down.
        if self._had_local or self._config.offline or not all(listing.checked for listing in local.values()):
            return QUOTE.provider
        hosted = (name for name, config in configs.items() if config.is_remote and not config.lacks_key)
        return next(hosted, QUOTE.provider)

    async def save(self, name: str, changes: dict[str, Any]) -> None:
        async with self._saving:
            await asyncio.to_thread(self.saved.change, name, changes)
            self._connect(afresh=name)

    async def remove_saved(self, name: str) -> None:
        if name == self._preferred and name in self.saved and name not in self._config.providers:
            raise InvalidRequestError(
                f"{name} is the default, by default_provider or --provider. Change that first."
            )
        async with self._saving:
            await asyncio.to_thread(self.saved.remove, name)
            self._connect()

    async def reload(self) -> None:
        """Follows saved settings that another process has changed."""
        async with self._saving:
            await asyncio.to_thread(self.saved.reload)
            self._connect()

    async def close(self) -> None:
        await asyncio.gather(*(listing.close() for listing in [*self.listings.values(), *self._retired]))

    def _connect(self, afresh: str | None = None) -> None:
        """Brings the listings in line with the settings. Those whose settings are the same stay."""
        before, listings = self.listings, {}
        for name, config in self.saved.settings().items():
            same = name in before and name != afresh and before[name].provider.config == config
            listings[name] = before[name] if same else ModelListing(_KINDS[config.kind](name, config))
        self.listings = listings
        self._retired += [listing for listing in before.values() if listing not in self.listings.values()]

    async def _awaited_default_model(self, provider_name: str) -> str:
        listing = self.listings[provider_name]
        if not self.default_model(provider_name):
            await listing.update(patient=True)
        if name := self.default_model(provider_name):
            return name
        raise listing.error or ProviderError(
            f"{provider_name} has no chat model. Install one; for Ollama, `ollama pull llama3.2`.",
            code="no_model",
        )

    def _note_local_use(self) -> None:
        with self._database.write() as connection:
            write_setting(connection, _HAD_LOCAL, True)

    def _unknown(self, name: str) -> str:
        fix = f"Set {name.upper()}_API_KEY" if name in _VENDOR_MODELS else "Add it under `providers`"
        return f"There is no provider {name}. {fix}, or choose one of: {', '.join(self.listings)}."


def refused_offline(what: str) -> ForbiddenError:
    return ForbiddenError(f"{what} is remote, and agent-smith runs offline.", code="offline")
