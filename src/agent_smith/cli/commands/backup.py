"""Save everything in the store as one file."""

from argparse import ArgumentParser, Namespace
from datetime import datetime
from pathlib import Path

from agent_smith.cli.output import tell
from agent_smith.config.load import load_database_url
from agent_smith.store.backup import back_up
from agent_smith.store.opening import store_name


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "target",
        nargs="?",
        type=Path,
        default=Path(),
        metavar="PATH",
        help="a file, or a folder in which to make agent-smith-DATE-TIME.zip (default: this folder)",
    )


def run_alone(data_dir: Path, args: Namespace) -> int:
    target = args.target.resolve()
    if target.is_dir():
        target /= f"agent-smith-{datetime.now():%Y%m%d-%H%M%S}.zip"
    url = load_database_url(args.config)
    back_up(data_dir, target, url)
    tell(f"Backed up {store_name(data_dir, url)} to")
    print(target)
    return 0
