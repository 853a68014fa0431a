"""Offers the terminal's user a model, where there is none to answer."""

import asyncio
import sys
from argparse import Namespace

from prompt_toolkit import PromptSession

from agent_smith.app import App
from agent_smith.cli.output import tell
from agent_smith.providers.builtin.installed import size_text
from agent_smith.providers.builtin.recommended import recommended_here


async def offer_first_model(app: App, args: Namespace) -> None:
    if app.config.offline or not await app.catalogue.lacks_model():
        return
    model = await asyncio.to_thread(recommended_here)
    tell(
        "There is no model to write answers with yet.",
        f"{model.name} suits this machine ({size_text(model.size)}, {model.licence}). {model.good_for}",
    )
    try:
        reply = await PromptSession[str]("Download it from huggingface.co? [y/N] ").prompt_async()
    except (KeyboardInterrupt, EOFError):
        reply = ""
    if reply.strip().lower() not in ("y", "yes"):
        tell("Answers will quote your documents. To get it later: agent-smith models pull")
        return
    config = ("--config", str(args.config)) if args.config else ()
    command = (sys.executable, "-P", "-m", "agent_smith", "models", "pull", model.source, *config)
    await (await asyncio.create_subprocess_exec(*command, stdout=asyncio.subprocess.DEVNULL)).wait()
