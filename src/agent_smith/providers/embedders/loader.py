"""The embedder that the config chose, and whether it can be used just now."""

import logging
import threading
import time
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import Literal

from agent_smith.config.schema import Config
from agent_smith.messages import Progress
from agent_smith.providers.embedders import onnx_files
from agent_smith.providers.embedders.base import Embedder, EmbedderError
from agent_smith.providers.encoders.files import EMBEDDER, EncoderError
from agent_smith.providers.rankers.loader import RankerLoader

_log = logging.getLogger(__name__)
_FIRST_REST, _LONGEST_REST = 2.0, 300.0  # seconds without the embedder after it failed


@dataclass(frozen=True, slots=True)
class EmbedderStatus:
    state: Literal["ready", "off", "downloading", "unavailable"]
    reason: str | None = None
    progress: Progress | None = None


class EmbedderLoader:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._embedder: Embedder | None = None
        self._resources = ExitStack()
        self._loading = threading.Lock()
        self._fetching = threading.Lock()
        self._failed_at = float("-inf")
        self._rest = _FIRST_REST
        self._may_fetch = config.knowledge.embedder == "builtin" and not (
            config.offline or config.knowledge.model_dir
        )
        self.ranker = RankerLoader(config)
        self.status = EmbedderStatus("off" if config.knowledge.embedder == "none" else "ready")

    def close(self) -> None:
        self._resources.close()

    @property
    def destination(self) -> str | None:
        """The URL that passages and questions go to, if that is off this machine."""
        provider = self._config.providers.get(self._config.knowledge.embedder)
        return provider.base_url if provider and provider.is_remote and not self._config.offline else None

    def loaded(self) -> Embedder | None:
        """The embedder, even if it has been failing. Never downloads."""
        with self._loading:
            if self._embedder is None and self.status.state != "off" and not self._resting:
                try:
                    self._embedder = self._load()
                    if self._embedder and self.status.state == "unavailable":
                        self.worked()
                except (EmbedderError, EncoderError) as error:
                    self.failed(error)
            return self._embedder

    def usable(self) -> Embedder | None:
        return None if self._resting else self.loaded()

    def usable_here(self) -> Embedder | None:
        """For text that must not leave this machine."""
        return None if self.destination else self.usable()

    def fetched(self) -> Embedder | None:
        """Downloads the built-in model if it is missing, and waits for that."""
        with self._fetching:
            if self._may_fetch and not self._resting and not EMBEDDER.find():
                self._fetch()
            if self.status.state == "ready":
                self.ranker.fetch()
        return self.usable()

    def failed(self, error: EmbedderError | EncoderError) -> None:
        if self.status.reason != str(error):
            _log.warning("%s Searching by keyword only.", error)
        self._rest = min(self._rest * 2, _LONGEST_REST)
        self._failed_at = time.monotonic()
        self.status = EmbedderStatus("unavailable", str(error))

    def worked(self) -> None:
        self._rest = _FIRST_REST
        self.status = EmbedderStatus("ready")

    @property
    def _resting(self) -> bool:
        return time.monotonic() < self._failed_at + self._rest

    def _fetch(self) -> None:
        """Where version 0.1 left its model, that one serves meanwhile, and stays on if this fails."""
        _log.warning(
            "Fetching the embedder %s (%d MB) from huggingface.co, once",
            EMBEDDER.repository,
            EMBEDDER.megabytes,
        )
        self._report(Progress("downloading", 0, 0))
        try:
            EMBEDDER.fetch(self._report)
        except EncoderError as error:
            if self.loaded() is None:
                self.failed(error)
                return
            _log.warning("%s Until the next start, the earlier, English-only embedder is used.", error)
            self._may_fetch = False
        else:
            with self._loading:
                self._embedder = None
        self.worked()

    def _report(self, progress: Progress) -> None:
        self.status = EmbedderStatus("downloading", progress=progress)

    def _load(self) -> Embedder | None:
        """None if the built-in model is still to be downloaded."""
        config, chosen = self._config, self._config.knowledge
        if chosen.embedder != "builtin":
            from agent_smith.providers.embedders.served import DEFAULT_MODELS, ServedEmbedder

            provider = config.providers.get(chosen.embedder)
            if provider is None:
                raise EmbedderError(f"The embedder needs `providers.{chosen.embedder}` in the config.")
            if config.offline and provider.is_remote:
                raise EmbedderError(f"The {chosen.embedder} embedder is remote, and --offline refuses it.")
            model = chosen.embed_model or DEFAULT_MODELS[chosen.embedder]
            return self._resources.enter_context(closing(ServedEmbedder(chosen.embedder, provider, model)))
        model_dir = chosen.model_dir and chosen.model_dir.expanduser()
        if folder := EMBEDDER.find(model_dir):
            from agent_smith.providers.embedders.builtin import BuiltinEmbedder

            return BuiltinEmbedder(folder)
        if files := onnx_files.in_folder(model_dir) if model_dir else onnx_files.in_cache():
            from agent_smith.providers.embedders.builtin import OnnxEmbedder

            return OnnxEmbedder(*files)
        if model_dir:
            raise EmbedderError(
                f"{model_dir} must hold the folder {EMBEDDER.name}, "
                "or onnx/model_quantized.onnx and tokenizer.json."
            )
        if config.offline:
            raise EmbedderError("The built-in embedder has not been fetched yet, and --offline forbids it.")
        return None
