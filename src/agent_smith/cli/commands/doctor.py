"""Check the set-up, and say what to do about each fault."""

import asyncio
import logging
import shutil
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from agent_smith.cli.arguments import overrides
from agent_smith.cli.checkup.data import check_data
from agent_smith.cli.checkup.embedder import check_embedder
from agent_smith.cli.checkup.finding import Finding
from agent_smith.cli.checkup.models import check_providers
from agent_smith.cli.output import printable
from agent_smith.config import Config, load_config
from agent_smith.config.load import load_database_url
from agent_smith.errors import ConfigError
from agent_smith.store import open_database


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "The exit status is 1 if there is a fault, and 0 if there are only warnings."


def run_alone(data_dir: Path, args: Namespace) -> int:
    logging.disable(logging.WARNING)  # what the parts would log is among the findings
    faults = 0
    for finding in _examine(data_dir, args):
        print(printable(f"{finding.level:<8}{finding.subject}: {finding.text}"), flush=True)
        faults += finding.level == "fault"
    return 1 if faults else 0


def _examine(data_dir: Path, args: Namespace) -> Iterator[Finding]:
    store = None
    with suppress(ConfigError):  # it is reported below
        store = yield from check_data(data_dir, load_database_url(args.config))
    # Without a store, the providers that were saved from the page are unknown; the config's can be checked.
    with TemporaryDirectory() as empty, closing(store or open_database(Path(empty))) as database:
        try:
            config = load_config(args.config, overrides(args))
            providers = asyncio.run(check_providers(config, database))
        except ConfigError as error:
            yield from (Finding("fault", "config", line) for line in str(error).splitlines())
            yield Finding("warning", "models", "Not checked. Correct the config, and run this again.")
            return
        written = Path(config.source).exists()
        yield Finding("ok", "config", config.source if written else f"Defaults; there is no {config.source}")
        yield from providers
        yield from check_embedder(config, database)
    yield from _check_mcp_commands(config)


def _check_mcp_commands(config: Config) -> Iterator[Finding]:
    for name, server in config.mcp_servers.items():
        search = server.env["PATH"].get_secret_value() if "PATH" in server.env else None
        if server.command and not (server.cwd or shutil.which(server.command, path=search)):
            text = f"{server.command} is not on PATH. Install it, or correct mcp_servers.{name}.command."
            yield Finding("fault", f"MCP server {name}", text)
