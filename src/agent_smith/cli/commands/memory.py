"""`agent-smith memory`: add, list, edit and forget the memories of a profile."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from typing import TYPE_CHECKING

from agent_smith.cli.output import print_json, tell
from agent_smith.errors import InvalidRequestError
from agent_smith.memory.commands import one_line
from agent_smith.memory.memories import Memories
from agent_smith.memory.records import KINDS, NewMemory

if TYPE_CHECKING:
    from agent_smith.app import App


def add_arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")

    add = actions.add_parser("add", help="save a memory and print its id")
    add.add_argument("text", nargs="+")
    add.set_defaults(act=_add)

    listing = actions.add_parser("list", help="show the memories, oldest first")
    listing.add_argument("--replaced", action="store_true", help="include those that were replaced")
    listing.add_argument("--json", action="store_true", help="print every field as JSON")
    listing.set_defaults(act=_list)

    edit = actions.add_parser("edit", help="change a memory's words, kind or pin")
    edit.add_argument("id")
    edit.add_argument("text", nargs="*")
    edit.set_defaults(act=_edit)

    for writer in (add, edit):
        writer.add_argument("--kind", choices=KINDS)
        writer.add_argument("--pin", action=BooleanOptionalAction, help="send it on every turn")
        writer.add_argument("--question", help="the question that the text is the right answer to")

    forget = actions.add_parser("forget", help="delete memories, and their copies in receipts")
    forget.add_argument("ids", nargs="+", metavar="id")
    forget.set_defaults(act=_forget)

    replace = actions.add_parser("replace", help="take a memory out of use in favour of another")
    replace.add_argument("old")
    replace.add_argument("new")
    replace.set_defaults(act=_replace)

    restore = actions.add_parser("restore", help="undo a replacement")
    restore.add_argument("id")
    restore.set_defaults(act=_restore)


async def run(app: "App", args: Namespace) -> int:
    args.act(app.memories, args)
    return 0


def _add(memories: Memories, args: Namespace) -> None:
    text = " ".join(args.text)
    kind = args.kind or ("correction" if args.question else memories.kind_of(text))
    memory = memories.add(args.profile, NewMemory(text, kind, args.question, pinned=bool(args.pin)))
    print(memory.id)
    for old in memories.resembling(memory):
        tell(f"It resembles “{one_line(old)}”.")
        tell(f"To replace that: agent-smith memory replace {old.id} {memory.id}")


def _list(memories: Memories, args: Namespace) -> None:
    saved = memories.every(args.profile, replaced=args.replaced)
    if args.json:
        print_json(saved)
        return
    for memory in saved:
        state = "replaced" if memory.replaced_by else "pinned" * memory.pinned
        date = f"{memory.updated_at.astimezone():%Y-%m-%d}"
        print(f"{memory.id}  {date}  {memory.kind:12}  {state:8}  {one_line(memory)}")
    if not saved:
        tell(f"The profile {args.profile!r} has no memories.")


def _edit(memories: Memories, args: Namespace) -> None:
    text = " ".join(args.text) if args.text else None
    changes = {"text": text, "kind": args.kind, "pinned": args.pin, "question": args.question}
    if all(value is None for value in changes.values()):
        raise InvalidRequestError("Say what to change: new text, --kind, --pin, --no-pin or --question.")
    print(one_line(memories.edit(args.profile, args.id, **changes)))


def _forget(memories: Memories, args: Namespace) -> None:
    for memory in [memories.get(args.profile, memory_id) for memory_id in dict.fromkeys(args.ids)]:
        memories.forget(args.profile, memory.id)
        print(f"Forgot {memory.id}.")


def _replace(memories: Memories, args: Namespace) -> None:
    old = memories.supersede(args.profile, args.old, args.new)
    print(f"Replaced “{one_line(old)}”. To undo this: agent-smith memory restore {old.id}")


def _restore(memories: Memories, args: Namespace) -> None:
    print(f"Restored: {one_line(memories.restore(args.profile, args.id))}")
