"""The command line. Nothing slow is imported here, so that `--help` is quick."""

import argparse
import importlib
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from agent_smith import __version__

# A command's module in `commands`, and its line in the help.
COMMANDS = {
    "docs": ("docs", "add, list, share, remove, search and export documents"),
    "models": ("models", "pull, list and remove the built-in chat models"),
    "memory": ("memory", "add, list, edit and forget memories"),
    "chats": ("chats", "list and search the saved conversations"),
    "import": ("import_chats", "import conversations from ChatGPT, Claude or Open WebUI"),
    "export": ("export_chats", "export conversations"),
    "mcp": ("mcp", "serve document search and memory to editors, over MCP"),
    "keys": ("keys", "create, list and revoke the server's access keys"),
    "doctor": ("doctor", "check the config, the providers, the embedder and the data folder"),
    "backup": ("backup", "save all data as one file, even while the server runs"),
    "restore": ("restore", "put a backup in the place of the current data, which is kept"),
}


def parse(argv: Sequence[str]) -> argparse.Namespace:
    """The result's `command` is the module of a subcommand, or None."""
    shared = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    _add_shared(shared)
    try:
        args, rest = shared.parse_known_args(argv)
    except argparse.ArgumentError:  # the full parser reports it
        args, rest = argparse.Namespace(), []
    if rest and rest[0] in COMMANDS:
        module, summary = COMMANDS[rest[0]]
        parser = argparse.ArgumentParser(f"agent-smith {rest[0]}", description=summary, parents=[shared])
        args.command = importlib.import_module(f"agent_smith.cli.commands.{module}")
        args.command.add_arguments(parser)
        return parser.parse_args(rest[1:], args)
    parser = _main_parser()
    args, unknown = parser.parse_known_args(argv)
    if unknown:
        hint = "" if unknown[0].startswith("-") else '. To ask a question, write --prompt "QUESTION"'
        parser.error(f"unrecognized arguments: {' '.join(unknown)}{hint}")
    if args.ingest and not (args.collection and args.source):
        parser.error("--ingest needs --collection NAME and --source PATH")
    if (args.source or args.share) and not args.ingest:
        parser.error(f"{'--source' if args.source else '--share'} goes with --ingest")
    if args.serve and (args.collection or args.resume is not None):
        parser.error("--collection and --continue do not go with --serve; each request chooses its own")
    if (args.serve or args.ingest) and (args.attach or args.system is not None or args.json):
        parser.error("--attach, --system and --json do not go with --serve or --ingest")
    if args.json and args.stream:
        parser.error("--json prints each answer whole, so it does not go with --stream")
    if args.json and args.prompt is None and sys.stdin.isatty():
        parser.error("--json goes with --prompt, or with questions from a pipe")
    if args.addr and not args.serve:
        parser.error("--addr goes with --serve")
    return args


def overrides(args: argparse.Namespace) -> dict[str, Any]:
    """What the flags change in the config, in its shape."""
    flags = {
        ("offline",): args.offline or None,
        ("web", "enabled"): False if args.no_web_search else None,
        ("knowledge", "enabled"): False if args.no_rag else None,
        ("knowledge", "embedder"): args.embedder,
        ("knowledge", "embed_model"): args.embed_model,
        ("tools", "workspace"): getattr(args, "workspace", None),
    }
    changes: dict[str, Any] = {}
    for (*section, key), value in flags.items():
        if value is not None:
            (changes.setdefault(section[0], {}) if section else changes)[key] = value
    return changes


def _folder(text: str) -> str:
    """The config checks this too, but would blame its own file."""
    if not os.path.isdir(os.path.expanduser(text)):  # noqa: PTH111, PTH112 - pathlib raises for an unknown user
        raise argparse.ArgumentTypeError(f"{text} is not a folder")
    return text


def _add_shared(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("options of every command").add_argument
    add(
        "--config",
        type=Path,
        metavar="FILE",
        help="default: config.yaml in your config folder, if there is one",
    )
    add("--data-dir", type=Path, metavar="DIR", help="default: AGENT_SMITH_HOME, or your data folder")
    add("--profile", dest="named_profile", metavar="NAME", help="whose memories, conversations and documents")
    add("--offline", action="store_true", help="no web search, downloads or remote models")
    add("--no-web-search", action="store_true", help="never search the web, whatever a request says")
    add("--no-rag", action="store_true", help="never search documents, whatever a request says")
    add(
        "--embedder", choices=["builtin", "ollama", "openai", "none"], help="what turns passages into vectors"
    )
    add("--embed-model", metavar="NAME", help="the embedder's model")


def _main_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "agent-smith",
        usage="%(prog)s [--prompt TEXT | --serve | --ingest | COMMAND] [options]",
        description="Chat with a local or hosted model, grounded in your documents.\n"
        "With no options it chats in the terminal.",
        epilog="commands:\n" + "\n".join(f"  {name:<10}{summary}" for name, (_, summary) in COMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.set_defaults(command=None)
    mode = parser.add_mutually_exclusive_group().add_argument
    mode("--prompt", metavar="TEXT", help="print one answer and exit; piped input is attached to it")
    mode("--serve", action="store_true", help="serve the page and the OpenAI-compatible API")
    mode("--ingest", action="store_true", help="bring --collection in line with --source, and exit")
    add = parser.add_argument
    add("--stream", action="store_true", help="print the answer as it comes")
    add("--json", action="store_true", help="print the answer and its sources as JSON")
    add(
        "-a",
        "--attach",
        action="append",
        type=Path,
        metavar="FILE",
        help="attach a document or an image; may be repeated",
    )
    add("--system", metavar="TEXT", help="instructions for the model, added to agent-smith's own")
    add(
        "--continue",
        dest="resume",
        nargs="?",
        const="",
        metavar="ID",
        help="go on with a conversation (default: the latest)",
    )
    add("--provider", metavar="NAME", help="builtin, ollama, openai, anthropic, or one named in the config")
    add("--model", metavar="NAME", help="a model of that provider, or PROVIDER/MODEL")
    add(
        "--collection",
        action="append",
        metavar="NAME",
        help="the collection to ingest into, or to answer from",
    )
    add("--source", type=Path, metavar="PATH", help="the file or folder to ingest")
    add("--share", action="store_true", help="let every profile read the ingested collection")
    add("--addr", metavar="HOST:PORT", help="where to serve (default: 127.0.0.1:9090)")
    add("--workspace", action="append", type=_folder, metavar="DIR", help="a folder that the model may read")
    add("--rag-dir", type=Path, metavar="DIR", help="import the Go agent-smith's JSON collections, once")
    add("--version", action="version", version=f"%(prog)s {__version__}")
    _add_shared(parser)
    return parser
