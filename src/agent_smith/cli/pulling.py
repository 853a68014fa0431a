"""Installs a built-in model while the terminal watches."""

import sys

from agent_smith.cli.output import tell
from agent_smith.providers.base import PullProgress
from agent_smith.providers.builtin.installed import InstalledModel, find_installed, size_text
from agent_smith.providers.builtin.recommended import LARGER, SMALL


def pull(source: str, *, offline: bool) -> InstalledModel:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    from agent_smith.providers.builtin.pull import plan_pull

    plan = plan_pull(source, offline=offline)
    if plan.is_installed and (model := find_installed(plan.name)):
        tell(f"builtin/{plan.name} is up to date.")
        return model
    then = ", to be converted once" if plan.converts else ""
    tell(f"{plan.source}: {size_text(plan.size)}{then}. Licence: {plan.licence or 'not stated'}.")
    columns = (TextColumn("{task.description}"), BarColumn(), TaskProgressColumn(), TimeRemainingColumn())
    with Progress(*columns, console=Console(stderr=True), disable=not sys.stderr.isatty()) as bars:
        steps, tenths = {}, set()

        def show(progress: PullProgress) -> None:
            label = progress.status.capitalize()
            if label not in steps:
                steps[label] = bars.add_task(label, total=progress.total)
            bars.update(steps[label], completed=progress.completed)
            tenth = (label, 10 * progress.completed // progress.total)
            if bars.disable and tenth not in tenths:  # a log gets lines, not a bar
                tenths.add(tenth)
                tell(f"{label}: {10 * tenth[1]}%")

        try:
            model = plan.run(show)
        except KeyboardInterrupt:
            tell("Stopped. Pull it again to go on from here.")
            raise
    tell(f"Installed builtin/{model.name} ({size_text(model.size)}) in {model.path.parent}.")
    return model


def offer_larger(model: InstalledModel) -> None:
    if model.name == SMALL.name and not find_installed(LARGER.name):
        tell(
            SMALL.good_for,
            f"For better answers ({size_text(LARGER.size)}): agent-smith models pull {LARGER.source}",
            LARGER.good_for,
        )
