"""Whether a profile lets the web be searched without being asked."""

from typing import Literal

from agent_smith.config.schema import ProviderConfig
from agent_smith.store import Database
from agent_smith.store.settings import current_setting, save_setting

WebChoice = Literal["ask", "always", "never"]


class WebChoices:
    def __init__(self, database: Database) -> None:
        self._database = database

    def saved(self, profile: str) -> WebChoice:
        choice: WebChoice = current_setting(self._database, f"web_search:{profile}", "ask")
        return choice

    def save(self, profile: str, choice: WebChoice) -> None:
        save_setting(self._database, f"web_search:{profile}", choice)

    def in_force(self, profile: str, provider: ProviderConfig | None) -> WebChoice:
        """A no from either the config or the user stands. Otherwise a yes from either is enough."""
        configured = provider.searches_web if provider else False
        saved = self.saved(profile) if configured else "never"
        return "always" if configured is True and saved == "ask" else saved
