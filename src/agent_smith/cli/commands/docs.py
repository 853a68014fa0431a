"""`agent-smith docs`: add, list, share, remove, search and export documents."""

import asyncio
import os
import shlex
import sys
import textwrap
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from agent_smith.cli.output import print_json, printable, saving, tell
from agent_smith.config.addresses import host_of
from agent_smith.errors import ConflictError, InvalidRequestError, NotFoundError
from agent_smith.knowledge.legacy import export_collection
from agent_smith.knowledge.library import Library
from agent_smith.knowledge.records import SkipReason
from agent_smith.messages import Progress
from agent_smith.readers.extras import has_ocr
from agent_smith.text.writing import counted
from agent_smith.tools.download import add_address, is_address

if TYPE_CHECKING:
    from agent_smith.app import App

T = TypeVar("T")

_SKIPPED_AS: dict[SkipReason, str] = {
    "secret": "holds passwords or keys",
    "unsupported": "format cannot be read",
    "picture": "picture with no text read",
    "link": "symbolic link",
    "ignored": "listed in a .gitignore",
    "hidden": "hidden",
    "generated": "made by a program",
}
_MOST_NAMED = 10  # for each reason
_MOST_TROUBLED = 30


def add_arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION", dest="action")

    add = actions.add_parser("add", help="index files or folders and keep them in sync, or fetch a URL")
    add.add_argument("paths", nargs="+", metavar="PATH|URL")
    add.add_argument("-c", "--collection", metavar="NAME", help="by default, the name of the first path")
    add.add_argument("--share", action="store_true", help="let every profile read the collection")

    listing = actions.add_parser("list", help="show the collections, or the files of one")
    listing.add_argument("name", nargs="?")
    listing.add_argument("--skipped", action="store_true", help="what was left out of its folders, and why")
    listing.set_defaults(act=_list)

    remove = actions.add_parser("remove", help="delete a collection, or some of its folders or uploads")
    remove.add_argument("name")
    remove.add_argument("paths", nargs="*", metavar="PATH")
    remove.set_defaults(act=_remove)

    for action, purpose in (
        ("include", "read files that were left out as secrets"),
        ("exclude", "leave such files out again"),
    ):
        choice = actions.add_parser(action, help=purpose)
        choice.add_argument("name")
        choice.add_argument("files", nargs="+", metavar="FILE")
        choice.set_defaults(act=_include)

    search = actions.add_parser("search", help="show the passages that match best")
    search.add_argument("query", nargs="+")
    search.add_argument("-c", "--collection", action="append", metavar="NAME", help="by default, all")
    search.add_argument("-k", type=int, default=5, help="how many (default: 5)")
    search.set_defaults(act=_search)

    for printer in (listing, search):
        printer.add_argument("--json", action="store_true", help="print every field as JSON")

    export = actions.add_parser("export", help="write a collection as JSON that --rag-dir imports")
    export.add_argument("name")
    export.add_argument("-o", "--output", help="a file or a folder; by default, standard output")
    export.set_defaults(act=_export)

    for action, act, purpose in (
        ("enable", _switch, "search a collection again"),
        ("disable", _switch, "search it only when named"),
        ("share", _share, "let every profile read a collection"),
        ("unshare", _share, "let only this profile read it"),
    ):
        change = actions.add_parser(action, help=purpose)
        change.add_argument("name")
        change.set_defaults(act=act)


async def run(app: "App", args: Namespace) -> int:
    if args.action == "add":
        return await _add(app, args)
    await asyncio.to_thread(args.act, app.library, args)
    return await _index(app, args.name) if args.act is _include else 0


async def _add(app: "App", args: Namespace) -> int:
    name = await asyncio.to_thread(_collection_for, app.library, args)
    for path in args.paths:
        if is_address(path):
            await add_address(app.config, app.library.editor, name, path)
        else:
            await asyncio.to_thread(app.library.editor.add_path, name, Path(path))
    if args.share:
        await asyncio.to_thread(app.library.editor.share, name, shared=True)
    return await _index(app, name)


async def ingest(app: "App", collection: str, source: Path | str, *, share: bool = False) -> int:
    """Brings the collection in line with the file or folder. Returns 1 if nothing could be read."""
    await asyncio.to_thread(app.library.editor.add_path, collection, Path(source), only=True)
    if share:
        await asyncio.to_thread(app.library.editor.share, collection, shared=True)
    return await _index(app, collection)


def _collection_for(library: Library, args: Namespace) -> str:
    first = Path(args.paths[0]).expanduser().resolve()
    named = (
        host_of(args.paths[0]) if is_address(args.paths[0]) else first.name if first.is_dir() else first.stem
    )
    name: str = args.collection or named
    if not (args.collection or args.share) and library.editor.id_of(name):
        there = library.collection(name)
        followed = {folder.path for folder in there.folders}
        new = any(str(Path(path).expanduser().resolve()) not in followed for path in args.paths)
        if new and there.shared and not there.shipped:  # the name may be the same by chance
            raise ConflictError(
                f"The collection {name} is shared with every profile. "
                "Give --share to add to it, or -c with another name to keep these files to yourself."
            )
    return name


async def _index(app: "App", name: str) -> int:
    library = app.library
    report = await _showing_progress(library, name, library.editor.sync)
    files = library.files(name)
    troubled = sorted(
        (file for file in files if file.error or file.warnings), key=lambda file: not file.error
    )
    for file in troubled[:_MOST_TROUBLED]:
        for problem in [file.error] if file.error else file.warnings:
            tell(f"{file.source}: {problem}")
    if rest := troubled[_MOST_TROUBLED:]:
        tell(f"{len(rest):,} more files were not read, or only in part (docs list {shlex.quote(name)}).")
    for problem in report.unavailable:
        tell(f"{problem}; what was indexed from it is kept.")
    failed = sum(file.status == "failed" for file in files)
    passages = counted(sum(file.chunks for file in files), "passage")
    changes = f"{report.read:,} read, {report.unchanged:,} unchanged, {report.removed:,} removed"
    tell(f"{name}: {passages} from {counted(len(files) - failed, 'file')} ({changes}, {failed:,} failed).")
    await asyncio.to_thread(_tell_skipped, library, name)
    await asyncio.to_thread(_tell_readers, library, name)
    if not files:
        tell("No readable file was found.")
    await _showing_progress(library, name, library.editor.fill)
    state, chosen = library.embedder_loader.status.state, app.config.knowledge.embedder
    if state == "unavailable":
        tell(f"{name} is searchable by keyword. Its vectors follow once the embedder works.")
    elif chosen in ("ollama", "openai"):
        tell(f"Search uses these vectors when knowledge.embedder is {chosen}.")
    nothing_read = failed == len(files) and not report.removed
    choice_failed = state == "unavailable" and chosen != "builtin"
    return int(nothing_read or choice_failed or bool(report.unavailable))


def _tell_skipped(library: Library, name: str) -> None:
    skipped = library.skipped(name)
    reasons = {file.reason for file in skipped}
    for reason, words in _SKIPPED_AS.items():
        if names := [file.name for file in skipped if file.reason == reason]:
            rest = len(names) - _MOST_NAMED
            more = f", and {rest:,} more (docs list {shlex.quote(name)} --skipped)" if rest > 0 else ""
            tell(f"{len(names):,} left out ({words}): {', '.join(names[:_MOST_NAMED])}{more}")
    if "secret" in reasons or any(file.secret == "left_out" for file in library.files(name)):
        tell(f"To read a secret file all the same: docs include {shlex.quote(name)} FILE")
    if "picture" in reasons and not has_ocr():
        tell("To read the text in pictures, install agent-smith's `ocr` extra.")


def _tell_readers(library: Library, name: str) -> None:
    if library.collection(name).shared:
        tell(f"Every profile can read {name}.")
    else:
        tell(
            f"Only this profile can read {name}. `docs share {shlex.quote(name)}` lets every profile read it."
        )


async def _showing_progress(library: Library, name: str, work: Callable[[str], T]) -> T:
    """On a terminal one line is redrawn; a log gets a line every ten seconds."""
    task = asyncio.ensure_future(asyncio.to_thread(work, name))
    terminal, shown_at = sys.stderr.isatty(), time.monotonic() - 9
    try:
        while not (await asyncio.wait([task], timeout=0.5))[0]:
            if terminal or time.monotonic() > shown_at + 10:
                shown_at = time.monotonic()
                progress = library.embedder_loader.status.progress or library.collection(name).progress
                if progress:
                    line = f"{name}: {_describe(progress)}"
                    print(
                        f"\r\x1b[K{line}" if terminal else line, end="" if terminal else "\n", file=sys.stderr
                    )
    finally:
        task.cancel()
        if terminal:
            print("\r\x1b[K", end="", file=sys.stderr)
    return task.result()


def _describe(progress: Progress) -> str:
    if progress.stage == "downloading":
        return f"fetching the embedder, {progress.done / 1e6:.1f} of {progress.total / 1e6:.1f} MB"
    unit = "files" if progress.stage == "reading" else "passages"
    return f"{progress.stage} {progress.done:,} of {progress.total:,} {unit}"


def _list(library: Library, args: Namespace) -> None:
    collections = library.collections()
    if args.skipped and not args.name:
        raise InvalidRequestError("Name the collection: docs list NAME --skipped")
    if args.skipped and args.json:
        print_json(library.skipped(args.name))
    elif args.skipped:
        for skipped in library.skipped(args.name):
            print(printable(f"{_SKIPPED_AS[skipped.reason]:27}{Path(skipped.folder, skipped.name)}"))
    elif args.json:
        print_json(library.files(args.name) if args.name else collections)
    elif args.name:
        for file in library.files(args.name):
            problems = " ".join([file.error] if file.error else file.warnings)
            print(printable(f"{file.status:8}{file.chunks:6}  {file.source}  {problems}".rstrip()))
    else:
        width = max([len(one.name) for one in collections] + [4])
        print(f"{'NAME':{width}}  {'FILES':>6}  {'PASSAGES':>8}  {'VECTORS':>8}  NOTES")
        for one in collections:
            states = {
                "shipped" if one.shipped else "shared": one.shared,
                "off": not one.enabled,
                "paused": one.paused,
                f"{one.failed} failed": one.failed,
                f"{one.skipped} left out": one.skipped,
            }
            notes = [word for word, holds in states.items() if holds]
            notes += [folder.path + ("" if folder.available else " (missing)") for folder in one.folders]
            print(f"{one.name:{width}}  {one.files:6}  {one.chunks:8}  {one.embedded:8}  {', '.join(notes)}")


def _remove(library: Library, args: Namespace) -> None:
    if not args.paths:
        library.editor.delete(args.name)
        tell(f"Deleted the collection {args.name}. The files on disk are untouched.")
    for path in args.paths:
        real = str(Path(path).expanduser().resolve())
        folders = [folder for folder in library.collection(args.name).folders if folder.path == real]
        if folders:
            library.editor.remove_folder(args.name, folders[0].id)
        elif files := [file for file in library.files(args.name) if path in (file.source, file.url)]:
            library.editor.remove_file(args.name, files[0].id)
        else:
            raise NotFoundError(f"{args.name} has no {path}. See `agent-smith docs list {args.name}`.")
        tell(f"Removed {path} from {args.name}.")


def _search(library: Library, args: Namespace) -> None:
    if args.k < 1:
        raise InvalidRequestError("-k must be 1 or more.")
    results = library.search(library.read_question(" ".join(args.query)), args.collection, args.k)
    if args.json:
        print_json(results)
        return
    for rank, hit in enumerate(results.hits, 1):
        page = f", page {hit.page}" if hit.page else ""
        print(printable(f"[{rank}] {hit.collection}: {hit.source}{page}  {hit.heading}  ({hit.score:.2f})"))
        print(printable(textwrap.indent(hit.text, "    ")), end="\n\n")
    tell(f"Confidence: {results.confidence}" if results.hits else "Nothing matches.")


def _export(library: Library, args: Namespace) -> None:
    if args.output is None:
        export_collection(library, args.name, sys.stdout.buffer)
        return
    path = Path(args.output)
    if path.is_dir() or args.output.endswith(("/", os.sep)):
        path /= f"{args.name}.json"
    with saving(path) as output:
        count = export_collection(library, args.name, output)
    tell(f"Wrote {counted(count, 'passage')} to {path}.")


def _include(library: Library, args: Namespace) -> None:
    for file in args.files:
        library.editor.include(args.name, file, included=args.action == "include")


def _switch(library: Library, args: Namespace) -> None:
    library.editor.switch(args.name, enabled=args.action == "enable")


def _share(library: Library, args: Namespace) -> None:
    library.editor.share(args.name, shared=args.action == "share")
    _tell_readers(library, args.name)
