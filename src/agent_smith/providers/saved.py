"""Provider settings made in the page. They are kept in the data folder, on top of the config's."""

import logging
from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError

from agent_smith.config import Config, ProviderConfig
from agent_smith.config.load import explain
from agent_smith.config.schema import DEFAULT_URLS
from agent_smith.errors import InvalidRequestError
from agent_smith.store import Database
from agent_smith.store.settings import current_setting, write_setting

log = logging.getLogger(__name__)

_SETTING = "providers"


class SavedProviders:
    def __init__(self, config: Config, database: Database) -> None:
        builtin = ProviderConfig(kind="builtin", base_url=DEFAULT_URLS["builtin"])
        self._written = {"builtin": builtin, **config.providers}
        self._database = database
        self.reload()

    def __iter__(self) -> Iterator[str]:
        return iter(self._saved)

    def reload(self) -> None:
        self._saved: dict[str, dict[str, Any]] = current_setting(self._database, _SETTING, {})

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
        saved = {**self._saved.get(name, {}), **changes}
        before = self.settings().get(name)
        if before and changes.get("base_url", before.base_url) != before.base_url:
            saved["api_key"] = changes.get("api_key")  # a key is not sent to an address it was not given for
        self._merged(name, saved)
        self._write({**self._saved, name: saved})

    def remove(self, name: str) -> None:
        self._write({other: saved for other, saved in self._saved.items() if other != name})

    def _merged(self, name: str, saved: dict[str, Any]) -> ProviderConfig:
        entry = {**dict(self._written.get(name) or {}), **saved}
        try:
            return Config.model_validate({"providers": {name: entry}}).providers[name]
        except ValidationError as error:
            raise InvalidRequestError(" ".join(map(explain, error.errors()))) from None

    def _write(self, saved: dict[str, dict[str, Any]]) -> None:
        with self._database.write() as connection:
            write_setting(connection, _SETTING, saved)
        self._saved = saved
