"""`agent-smith keys`: create, list and revoke the server's access keys."""

from argparse import ArgumentParser, Namespace
from contextlib import closing
from datetime import date
from pathlib import Path

from agent_smith.access import AccessKeys
from agent_smith.cli.output import tell
from agent_smith.config.load import load_database_url
from agent_smith.knowledge.collections import CollectionStore
from agent_smith.store import Database, open_database


def add_arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")

    create = actions.add_parser(
        "create",
        help="make a key and print it",
        epilog="The key belongs to the profile NAME, unless --profile names another.",
    )
    create.add_argument("name", metavar="NAME")
    create.add_argument(
        "--operator", action="store_true", help="may add server folders, change providers and use every tool"
    )
    create.set_defaults(act=_create)

    listing = actions.add_parser("list", help="show each key's name, role, profile and date")
    listing.set_defaults(act=_list)

    revoke = actions.add_parser("revoke", help="refuse a key from now on; its profile's data stays")
    revoke.add_argument("name", metavar="NAME")
    revoke.set_defaults(act=_revoke)


def run_alone(data_dir: Path, args: Namespace) -> int:
    with closing(open_database(data_dir, load_database_url(args.config))) as database:
        args.act(database, AccessKeys(database), args)
    return 0


def _create(database: Database, keys: AccessKeys, args: Namespace) -> None:
    is_first = not keys.in_use()
    profile = args.name if args.named_profile is None else args.named_profile
    print(keys.create(args.name, profile, operator=args.operator))
    tell(f"This {_role(args.operator)}'s key belongs to the profile {profile}. It is shown only once.")
    if is_first:
        tell(f"From now on the server of {database.name} answers only to keys.")
        if profile != "default":
            tell("To reach what was saved before, make a key with --profile default.")
        if shared := [collection.name for collection in CollectionStore(database, shipped=False).visible()]:
            tell(f"Every key may read these collections: {', '.join(shared)}.")
        tell("A collection that is not shared is read only by the keys of its profile. See `docs share`.")


def _list(_database: Database, keys: AccessKeys, _args: Namespace) -> None:
    rows = keys.valid()
    width = max((len(row.name) for row in rows), default=0)
    for row in rows:
        made = date.fromtimestamp(row.created_at)
        print(f"{row.name:{width}}  {_role(row.operator):8}  {made}  profile {row.profile}")
    if not rows:
        tell("There are no keys. Make one: agent-smith keys create NAME")


def _revoke(_database: Database, keys: AccessKeys, args: Namespace) -> None:
    keys.revoke(args.name)
    tell(f"Revoked {args.name}." + ("" if keys.valid() else " No key is left, and the server stays locked."))


def _role(operator: bool) -> str:
    return "operator" if operator else "member"
