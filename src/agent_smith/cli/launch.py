"""Builds the app from the flags, and runs what they ask for."""

import argparse
import asyncio
import gc
import logging
import signal
import sys
from pathlib import Path

from agent_smith.app import App
from agent_smith.cli.arguments import overrides
from agent_smith.cli.logs import configure_logging
from agent_smith.cli.output import tell
from agent_smith.config import Config, default_data_dir, load_config
from agent_smith.messages import DEFAULT_PROFILE

DEFAULT_ADDRESS = "127.0.0.1:9090"


def launch(args: argparse.Namespace) -> int:
    args.profile = args.named_profile or DEFAULT_PROFILE
    if hasattr(args.command, "run_alone"):  # it must work when the config or the data is broken
        _started()
        data_dir = args.data_dir or default_data_dir()
        return int(args.command.run_alone(data_dir.expanduser().absolute(), args))
    config = load_config(args.config, overrides(args))
    configure_logging(config.logging, serving=args.command is None and args.serve)
    if sys.platform == "win32":
        return asyncio.run(_run(args, config))
    import uvloop

    return uvloop.run(_run(args, config))


async def _run(args: argparse.Namespace, config: Config) -> int:
    data_dir = args.data_dir or default_data_dir()
    if args.command:
        async with App(config, data_dir, profile=args.profile) as app:
            _started()
            return int(await args.command.run(app, args))
    if args.serve:
        return await _serve(args, config, data_dir)
    interactive = args.prompt is None and not args.ingest and sys.stdin.isatty()
    async with App(config, data_dir, serving=interactive, can_ask=interactive, profile=args.profile) as app:
        await _apply(app, args)
        _started()
        if args.ingest:
            from agent_smith.cli.commands.docs import ingest

            return await ingest(app, args.collection[-1], args.source, share=args.share)
        if args.collection and config.knowledge.enabled:  # or a mistyped name would only be left out
            await asyncio.to_thread(app.library.require, args.collection)
        for stop in _endings():
            signal.signal(stop, _leave)
        if interactive:
            from agent_smith.cli.interactive import chat

            return await chat(app, args)
        from agent_smith.cli.piped import answer_lines, answer_once

        return await (answer_lines if args.prompt is None else answer_once)(app, args)


async def _serve(args: argparse.Namespace, config: Config, data_dir: Path) -> int:
    from agent_smith.server.run import http_server, listen, url_of

    with listen(args.addr or DEFAULT_ADDRESS, config, data_dir) as listener:
        async with App(config, data_dir, serving=True) as app:
            await _apply(app, args)
            server = http_server(app)
            # uvicorn raises the signal again when it has stopped; the app must still get to close.
            for stop in (signal.SIGINT, *_endings()):
                signal.signal(stop, server.handle_exit)
            _started()
            greeting = f"agent-smith is at {url_of(listener)}\nIts data is in {app.database.name}"
            if config.logging.format == "json":  # where a line of plain text would trip the collector
                logging.getLogger(__name__).info(greeting)
            else:
                print(greeting, file=sys.stderr)
            await server.serve([listener])
    return 0


async def _apply(app: App, args: argparse.Namespace) -> None:
    app.catalogue.prefer(args.provider, args.model)
    if args.rag_dir:
        await asyncio.to_thread(_import_original, app, args.rag_dir, args.named_profile)


def _import_original(app: App, folder: Path, profile: str | None) -> None:
    from agent_smith.knowledge.legacy import import_collections
    from agent_smith.memory.legacy import import_memories

    collections = import_collections(app.library, folder, profile)
    lines = [*(f"Imported the collection {name}." for name in collections.names), *collections.refused]
    if (folder / "memory.json").is_file():
        memories = import_memories(app.memories, folder / "memory.json")
        lines += [f"Imported {memories.added} memories."] if memories.added else []
        lines += memories.refused
    tell(*lines)


def _endings() -> list[signal.Signals]:
    """`kill`, and a closed terminal unless under `nohup`. Unhandled, they leave a tool's commands running."""
    if sys.platform == "win32" or signal.getsignal(signal.SIGHUP) is signal.SIG_IGN:
        return [signal.SIGTERM]
    return [signal.SIGTERM, signal.SIGHUP]


def _leave(number: int, _frame: object) -> None:
    signal.signal(number, signal.SIG_IGN)  # a hang-up often comes twice
    sys.exit(128 + number)


def _started() -> None:
    gc.freeze()
    gc.enable()
