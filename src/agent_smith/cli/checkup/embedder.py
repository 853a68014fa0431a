"""Checks the embedder, and names the files that it refused."""

from collections.abc import Iterator
from contextlib import closing

from agent_smith.cli.checkup.finding import Finding
from agent_smith.config import Config
from agent_smith.knowledge.index.stored_vectors import refusals
from agent_smith.providers.embedders.base import EmbedderError
from agent_smith.providers.embedders.loader import EmbedderLoader
from agent_smith.providers.encoders.files import EMBEDDER
from agent_smith.store import Database

_FETCH = "Run `agent-smith --serve` once with a connection, or set knowledge.model_dir."


def check_embedder(config: Config, database: Database) -> Iterator[Finding]:
    with closing(EmbedderLoader(config)) as loader:
        embedder = loader.loaded()
        if loader.status.state == "off":
            yield Finding("ok", "embedder", "Switched off: documents and memories are searched by keyword")
        elif loader.status.reason:
            yield Finding("fault", "embedder", loader.status.reason)
        elif embedder is None:
            yield Finding("warning", "embedder", f"Not fetched yet. {_FETCH}")
        else:
            try:
                size = embedder.embed(["test"], "query").shape[1]
            except EmbedderError as error:
                yield Finding("fault", "embedder", str(error))
                return
            yield Finding("ok", "embedder", f"{embedder.id} gives vectors of {size} numbers")
            chosen = config.knowledge
            if chosen.embedder == "builtin" and not chosen.model_dir and not EMBEDDER.find():
                yield Finding("warning", "embedder", f"This is the earlier, English-only model. {_FETCH}")
            yield from (Finding("warning", "embedder", line) for line in refusals(database, embedder))
