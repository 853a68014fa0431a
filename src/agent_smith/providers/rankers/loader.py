"""The ranker, once it is on this machine. It comes with the built-in embedder."""

import logging
import threading
from typing import TYPE_CHECKING

from agent_smith.config.schema import Config
from agent_smith.providers.encoders.files import RANKER, EncoderError

if TYPE_CHECKING:
    from agent_smith.providers.rankers.builtin import Ranker

_log = logging.getLogger(__name__)


class RankerLoader:
    def __init__(self, config: Config) -> None:
        self._model_dir = config.knowledge.model_dir
        self._wanted = config.knowledge.embedder == "builtin"
        self._may_fetch = not (config.offline or self._model_dir)
        self._ranker: Ranker | None = None
        self._loading = threading.Lock()
        self.problem: str | None = None  # after a failure, nothing is tried until the next start

    def loaded(self) -> "Ranker | None":
        """Never downloads."""
        with self._loading:
            if self._is_missing and (folder := RANKER.find(self._model_dir)):
                from agent_smith.providers.rankers.builtin import Ranker

                try:
                    self._ranker = Ranker(folder)
                except EncoderError as error:
                    self._failed(error)
            return self._ranker

    def fetch(self) -> None:
        """Downloads the model if it is missing, and waits for that."""
        if self._is_missing and self._may_fetch and not RANKER.find():
            _log.warning(
                "Fetching the ranker %s (%d MB) from huggingface.co, once",
                RANKER.repository,
                RANKER.megabytes,
            )
            try:
                RANKER.fetch()
            except EncoderError as error:
                self._failed(error)

    @property
    def _is_missing(self) -> bool:
        return self._wanted and self._ranker is None and self.problem is None

    def _failed(self, error: EncoderError) -> None:
        self.problem = str(error)
        _log.warning("%s Searching without the ranker.", error)
