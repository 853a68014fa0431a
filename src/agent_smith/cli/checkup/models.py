"""Checks each provider, its model's window, and the embedder. No model is asked to write anything."""

import asyncio

from agent_smith.cli.checkup.finding import Finding
from agent_smith.config import Config, ProviderConfig
from agent_smith.errors import SmithError
from agent_smith.providers.base import Model
from agent_smith.providers.builtin.installed import models_folder
from agent_smith.providers.catalogue import Catalogue
from agent_smith.providers.openai import LOCAL_WINDOW
from agent_smith.providers.quote import QUOTE
from agent_smith.store import Database

_PATIENCE = 15  # seconds
_SMALL_WINDOW = 4096  # tokens


async def check_providers(config: Config, database: Database) -> list[Finding]:
    catalogue = Catalogue(config, database)
    try:
        servers = [name for name in catalogue.listings if name != QUOTE.provider]
        checked = await asyncio.gather(*(_check(catalogue, name) for name in servers))
        found = dict(zip(servers, checked, strict=True))
        default = await catalogue.default_provider(patient=False)
        await catalogue.listings[QUOTE.provider].update(patient=True)
        if catalogue.default_model(QUOTE.provider) != QUOTE.name:
            found[QUOTE.provider] = await _check(catalogue, QUOTE.provider)
    finally:
        await catalogue.close()
    # Ollama is looked for unasked. Whoever uses something else need not run it.
    if default != "ollama" and default in found and (ollama := found["ollama"][0]).level == "fault":
        found["ollama"] = [Finding("warning", ollama.subject, ollama.text)]
    if default not in found and not config.default_provider:
        text = "No model can answer, so answers only quote your documents. Run `agent-smith models pull`."
        choice = Finding("fault", "default", text)
    elif config.default_provider and not catalogue.may_contact(default):
        choice = Finding(
            "fault", "default", f"{default} is remote. Choose a local default_provider for offline."
        )
    else:
        choice = Finding("ok", "default", f"Questions go to {default}")
    return [*(finding for findings in found.values() for finding in findings), choice]


async def _check(catalogue: Catalogue, name: str) -> list[Finding]:
    subject, settings = f"provider {name}", catalogue.settings(name)
    if not catalogue.may_contact(name):
        return [Finding("ok", subject, "Not contacted: it is remote, and agent-smith runs offline")]
    listing = catalogue.listings[name]
    listing.check_thoroughly()
    try:
        async with asyncio.timeout(_PATIENCE):
            await listing.update(patient=True)
            if listing.error:
                raise listing.error
            chosen = catalogue.default_model(name)
            if chosen is None:
                fix = "Run `ollama pull llama3.2`" if settings.kind == "ollama" else "Load one there"
                return [Finding("fault", subject, f"{settings.base_url} has no chat model. {fix}.")]
            model = await listing.provider.model(chosen)
    except SmithError as error:
        return [Finding("fault", subject, str(error))]
    except TimeoutError:
        text = (
            f"No answer from {settings.base_url} in {_PATIENCE} seconds. Restart it, or correct its base_url."
        )
        return [Finding("fault", subject, text)]
    names = [offered.name for offered in listing.models]
    if settings.kind == "builtin":
        state = Finding("ok", subject, f"{model.name} is installed in {models_folder()}")
    elif model.name in names:
        state = Finding("ok", subject, f"{settings.base_url} answers, with {model.name}")
    else:  # an alias may work though it is not listed
        text = f"It does not list {model.name}. Set providers.{name}.model to one of: {', '.join(names[:8])}."
        state = Finding("warning", subject, text)
    return [state, _check_window(model, settings)]


def _check_window(model: Model, settings: ProviderConfig) -> Finding:
    key = f"providers.{model.provider}.context_length"
    size = f"{model.id} takes {model.window:,} tokens"
    if settings.context_length and settings.context_length > model.window:
        text = f"{size}, and was trained for no more. Lower {key}, or choose another model."
    elif settings.kind == "openai" and not settings.context_length and model.window == LOCAL_WINDOW:
        text = f"{size}, which is assumed unless a server states it. Set {key} to the real size."
    elif model.window < _SMALL_WINDOW:
        text = f"{size}, so old turns are dropped early. Set {key} higher, or choose another model."
    else:
        return Finding("ok", "window", size)
    return Finding("warning", "window", text)
