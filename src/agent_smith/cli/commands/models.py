"""`agent-smith models`: pull, list and remove the built-in models."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from agent_smith.cli.arguments import overrides
from agent_smith.cli.output import print_json, printable, tell
from agent_smith.cli.pulling import offer_larger, pull
from agent_smith.config import load_config
from agent_smith.providers.builtin.installed import installed_models, remove_model, size_text
from agent_smith.providers.builtin.recommended import RECOMMENDED, recommended_here


def add_arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")

    pulling = actions.add_parser("pull", help="install a model, as builtin/NAME")
    pulling.add_argument(
        "source",
        nargs="?",
        metavar="SOURCE",
        help="a huggingface.co repository, a GGUF file in one, or a local file or folder "
        "(default: the model recommended for this machine)",
    )
    pulling.set_defaults(act=_pull)

    listing = actions.add_parser("list", help="show each model's name, size, licence and source")
    listing.add_argument("--json", action="store_true", help="print JSON")
    listing.set_defaults(act=_list)

    remove = actions.add_parser("remove", help="delete a model's files")
    remove.add_argument("name", metavar="NAME")
    remove.set_defaults(act=_remove)


def run_alone(_data_dir: Path, args: Namespace) -> int:
    args.act(args)
    return 0


def _pull(args: Namespace) -> None:
    offline = load_config(args.config, overrides(args)).offline
    model = pull(recommended_here().source if args.source is None else args.source, offline=offline)
    print(f"builtin/{model.name}")
    offer_larger(model)


def _list(args: Namespace) -> None:
    models = installed_models()
    if args.json:
        print_json(
            [
                {
                    "id": f"builtin/{m.name}",
                    "size": m.size,
                    "licence": m.licence,
                    "source": m.source,
                    "path": str(m.path),
                }
                for m in models
            ]
        )
        return
    width = max((len(model.name) for model in models), default=0)
    for model in models:
        details = f"{size_text(model.size):>7}  {model.licence or 'licence not stated'}  {model.source}"
        print(printable(f"builtin/{model.name:{width}}  {details}"))
    if not models:
        tell("No built-in model is installed.")
    for one in RECOMMENDED:
        if all(model.name != one.name for model in models):
            advice = "Recommended for this machine" if one is recommended_here() else "Also available"
            tell("", f"{advice} ({size_text(one.size)}): agent-smith models pull {one.source}", one.good_for)


def _remove(args: Namespace) -> None:
    remove_model(args.name)
    tell(f"Removed {args.name}.")
