"""Put a backup in the place of the current data."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from agent_smith.cli.output import tell
from agent_smith.config.load import load_database_url
from agent_smith.store.opening import store_name
from agent_smith.store.restore import restore


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="what `agent-smith backup` made")


def run_alone(data_dir: Path, args: Namespace) -> int:
    url = load_database_url(args.config)
    restored = restore(data_dir, args.file, url)
    tell(f"Restored {args.file} into {store_name(data_dir, url)}.")
    if restored.was_damaged:
        tell(f"The damaged data is kept as {restored.earlier}. If agent-smith is running, start it again.")
    elif restored.earlier:
        tell(f"To undo this, restore {restored.earlier}")
    if restored.keys_lost:
        tell("The access keys were lost, and the server stays locked. Make new ones: agent-smith keys create")
    return 0
