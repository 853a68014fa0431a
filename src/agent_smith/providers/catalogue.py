"""Every provider and its models; turns a model id, or none, into the model that will answer."""

import asyncio
from collections.abc import Callable, Mapping
from typing import Any

from agent_smith.config import Config, ProviderConfig
from agent_smith.errors import ConfigError, ForbiddenError, InvalidRequestError, NotFoundError, ProviderError
from agent_smith.providers.anthropic import Anthropic
from agent_smith.providers.base import Model, Provider
from agent_smith.providers.builtin.provider import BuiltinModels
from agent_smith.providers.endpoint import setting
from agent_smith.providers.listing import ModelListing
from agent_smith.providers.ollama import Ollama
from agent_smith.providers.openai_responses import openai_provider
from agent_smith.providers.pulls import Pulls
from agent_smith.providers.quote import QUOTE, Quote
from agent_smith.providers.saved import SavedProviders
from agent_smith.store import Database
from agent_smith.store.settings import current_setting, save_setting

_KINDS: Mapping[str, Callable[[str, ProviderConfig], Provider]] = {
    "ollama": Ollama,
    "openai": openai_provider,
    "anthropic": Anthropic,
    "builtin": BuiltinModels,
}
_VENDOR_MODELS = {"openai": "gpt-4o-mini", "anthropic": "claude-sonnet-4-6"}
HAD_LOCAL = "had_local_model"


class Catalogue:
    def __init__(self, config: Config, database: Database) -> None:
        self._config = config
        self._database = database
        self._had_local: bool = current_setting(database, HAD_LOCAL, False)
        self.saved = SavedProviders(config, database)
        self.pulls = Pulls(database.replicas, offline=config.offline)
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
        return not (self._config.offline and self.settings(name).is_remote)

    def settings(self, name: str) -> ProviderConfig:
        config = self.listings[name].provider.config
        assert config
        return config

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
            provider_name = await self._provider_for(name or self._preferred_model)
            if "/" in name and name != self._preferred_model:
                await self._refuse_if_not_offered(provider_name, name)
            name = name or self._preferred_model
        provider = self.provider(provider_name)
        model = await provider.model(name or await self._awaited_default_model(provider_name))
        if model is QUOTE:
            return Quote(await self._others()), model
        if model.remote and self._config.offline:
            raise refused_offline(model.id)
        if not (model.remote or self._had_local):
            self._had_local = True
            await asyncio.to_thread(save_setting, self._database, HAD_LOCAL, True)
        return provider, model

    async def lacks_model(self) -> bool:
        """Whether answers would only quote, though nobody chose that."""
        if self._preferred_model or await self.default_provider() != QUOTE.provider:
            return False
        return await self._awaited_default_model(QUOTE.provider) == QUOTE.name

    async def _provider_for(self, name: str) -> str:
        """For a model's name alone, or none. Unless it is a server of the user's choice, it must list it."""
        default = await self.default_provider()
        if not name or self._preferred or default in self._local_servers():
            return default
        for candidate in (QUOTE.provider, *(() if self._had_local else self._hosted())):
            if await self._lists(candidate, name):
                return candidate
        return "ollama"  # a model that was asked for fails, with Ollama's own reason

    async def _refuse_if_not_offered(self, provider_name: str, name: str) -> None:
        """`lab/big` is the default provider's name for a model, or a model of a provider that has gone."""
        self.provider(provider_name)
        listing = self.listings[provider_name]
        if await self._lists(provider_name, name):
            return
        if provider_name != "ollama" and provider_name in self._local_servers() and not listing.models:
            return  # it lists nothing, so only asking tells
        raise NotFoundError(
            f"There is no provider {name.partition('/')[0]}, and {provider_name} "
            f"{'does not answer' if listing.error else f'has no model {name}'}. "
            "Choose another model, or add that provider again.",
            code="model_not_found",
            param="model",
        )

    async def _lists(self, provider_name: str, name: str) -> bool:
        listing = self.listings[provider_name]
        if provider_name in self._local_servers():
            listing.expire()  # the model may be new
        await listing.update(patient=True)
        offered = (*(model.name for model in listing.models), self.settings(provider_name).model or "")
        # What follows a colon is a variant: Ollama's `:latest`, OpenRouter's `:nitro`.
        return name.lower().partition(":")[0] in {one.lower().partition(":")[0] for one in offered}

    async def _others(self) -> list[str]:
        local = [*self._local_servers(), QUOTE.provider]
        await asyncio.gather(*(self.listings[name].update() for name in local))
        ready = [*(name for name in local if self.offered(name)), *self._hosted()]
        ids = (f"{n}/{self.default_model(n) or ''}".rstrip("/") for n in ready if not self.listings[n].error)
        return [model_id for model_id in ids if model_id != QUOTE.id]

    def _local_servers(self) -> list[str]:
        return [
            name for name in self.listings if name != QUOTE.provider and not self.settings(name).is_remote
        ]

    def _hosted(self) -> list[str]:
        remote = (name for name in self.listings if self.settings(name).is_remote and self.may_contact(name))
        return [name for name in remote if not self.settings(name).lacks_key]

    def default_model(self, provider_name: str) -> str | None:
        config = self.settings(provider_name)
        if self._preferred_model and provider_name == (self._preferred or "ollama"):
            return self._preferred_model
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
        for wait in (False, patient):
            for name in self._local_servers():
                if (listing := self.listings.get(name)) and not (
                    self.settings(name).model or self._preferred_model
                ):
                    await listing.update(patient=wait and not listing.error)
                if name in self.listings and self.default_model(name):
                    return name
        await self.listings[QUOTE.provider].update(patient=True)
        # A hosted model never stands in for a local one. It is the default of those who set up no other.
        set_up = {*self._config.providers_set_up, *self.saved}
        if self._had_local or len(self.offered(QUOTE.provider)) > 1 or set_up & set(self._local_servers()):
            return QUOTE.provider
        if not all(self.listings[name].checked for name in self._local_servers()):
            return QUOTE.provider
        return next((name for name in self._hosted() if name in set_up), QUOTE.provider)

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
            self._had_local |= await asyncio.to_thread(current_setting, self._database, HAD_LOCAL, False)
            self._connect()

    async def close(self) -> None:
        await self.pulls.close()
        await asyncio.gather(*(listing.close() for listing in [*self.listings.values(), *self._retired]))

    def _connect(self, afresh: str | None = None) -> None:
        """Brings the listings in line with the settings. Those whose settings are the same stay."""
        before, listings = self.listings, {}
        for name, config in self.saved.settings().items():
            if name == QUOTE.provider and name in before:  # its engines stay, and follow its settings
                before[name].provider.config, listings[name] = config, before[name]
                continue
            same = name in before and name != afresh and before[name].provider.config == config
            listings[name] = before[name] if same else ModelListing(_KINDS[config.kind](name, config))
        self.listings = listings
        self._retired += [listing for listing in before.values() if listing not in self.listings.values()]

    async def _awaited_default_model(self, provider_name: str) -> str:
        listing = self.listings[provider_name]
        if provider_name == QUOTE.provider or not self.default_model(provider_name):
            await listing.update(patient=True)
        if name := self.default_model(provider_name):
            return name
        raise listing.error or ProviderError(
            f"{provider_name} has no chat model. Install one; for Ollama, `ollama pull llama3.2`."
            if self.settings(provider_name).kind == "ollama"
            else f"{provider_name} lists no chat model. Name one in {setting(provider_name, 'model')}.",
            code="no_model",
        )

    def _unknown(self, name: str) -> str:
        fix = f"Set {name.upper()}_API_KEY" if name in _VENDOR_MODELS else "Add it under `providers`"
        return f"There is no provider {name}. {fix}, or choose one of: {', '.join(self.listings)}."


def refused_offline(what: str) -> ForbiddenError:
    return ForbiddenError(f"{what} is remote, and agent-smith runs offline.", code="offline")
