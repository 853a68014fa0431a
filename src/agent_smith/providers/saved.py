"""Provider settings made in the page. They are kept in the data folder, on top of the config's."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pydantic import ValidationError

from agent_smith.config import Config, ProviderConfig
from agent_smith.config.load import explain
from agent_smith.config.schema import DEFAULT_URLS
from agent_smith.errors import InvalidRequestError
from agent_smith.store import Database
from agent_smith.store.database import SETTINGS
from agent_smith.store.settings import current_setting, read_setting, write_setting

log = logging.getLogger(__name__)

PROVIDERS = "providers"


class SavedProviders:
    def __init__(self, config: Config, database: Database) -> None:
        builtin = ProviderConfig(kind="builtin", base_url=DEFAULT_URLS["builtin"])
        self._written = {"builtin": builtin, **config.providers}
        self._database = database
        self.reload()

    def __iter__(self) -> Iterator[str]:
        return iter(self._saved)

    def reload(self) -> None:
        self._saved: dict[str, dict[str, Any]] = current_setting(self._database, PROVIDERS, {})

    def settings(self) -> dict[str, ProviderConfig]:
        """Every provider: the config's first, and the built-in models last."""
        merged = dict(self._written)
        for name, saved in self._saved.items():
            try:
                merged[name] = self._merged(name, saved)
            except InvalidRequestError as error:  # they amended a provider that has left the config
                log.debug("The page's settings for %s are not used. %s", name, error)
        merged["builtin"] = merged.pop("builtin")
        return merged

    def change(self, name: str, changes: dict[str, Any]) -> None:
        with self._editing() as every:
            saved = {**every.get(name, {}), **changes}
            before = self.settings().get(name)
            if before and changes.get("base_url", before.base_url) != before.base_url:
                # A key is not sent to an address that it was not given for.
                saved["api_key"] = changes.get("api_key")
            self._merged(name, saved)
            every[name] = saved

    def remove(self, name: str) -> None:
        with self._editing() as every:
            every.pop(name, None)

    def _merged(self, name: str, saved: dict[str, Any]) -> ProviderConfig:
        entry = {**dict(self._written.get(name) or {}), **saved}
        try:
            return Config.model_validate({"providers": {name: entry}}).providers[name]
        except ValidationError as error:
            raise InvalidRequestError(" ".join(map(explain, error.errors()))) from None

    @contextmanager
    def _editing(self) -> Iterator[dict[str, dict[str, Any]]]:
        """Starts from what is stored, which another server may have changed."""
        with self._database.write(SETTINGS, PROVIDERS) as connection:
            self._saved = read_setting(connection, PROVIDERS, {})
            yield (edited := dict(self._saved))
            write_setting(connection, PROVIDERS, edited)
        self._saved = edited
