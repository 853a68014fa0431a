"""List the saved conversations, or find them by their words."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from datetime import datetime

from agent_smith.app import App
from agent_smith.cli.output import print_json, printable, tell
from agent_smith.conversations.records import ConversationSummary
from agent_smith.conversations.store import Conversations
from agent_smith.errors import InvalidRequestError

LISTED = 20


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("words", nargs="*", metavar="WORD", help="only conversations that hold these")
    parser.add_argument("--limit", type=int, default=LISTED, metavar="N", help=f"default: {LISTED}")
    parser.add_argument("--json", action="store_true", help="print JSON")


async def run(app: App, args: Namespace) -> int:
    if not 0 < args.limit <= 10_000:
        raise InvalidRequestError("--limit takes a number from 1 to 10,000.")
    found = find(app.conversations, args.profile, " ".join(args.words), args.limit)
    if args.json:
        print_json(found)
        return 0
    for summary in found:
        print(f"{summary.id}  {described(summary)}")
    tell("Go on with one: agent-smith --continue ID" if found else "No conversation was found.")
    return 0


def find(
    store: Conversations, profile: str, words: str, limit: int = LISTED
) -> Sequence[ConversationSummary]:
    if words:
        return [hit.conversation for hit in store.search(profile, words, limit)]
    return store.page(profile, limit=limit).conversations


def described(summary: ConversationSummary) -> str:
    return f"{datetime.fromtimestamp(summary.updated_at):%Y-%m-%d %H:%M}  {printable(summary.title)}"
