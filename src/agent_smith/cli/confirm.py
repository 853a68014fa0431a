"""Questions whose answer must be typed after the user has seen what they are about."""

import asyncio
from contextlib import suppress

from prompt_toolkit import PromptSession
from prompt_toolkit.application import get_app_session
from prompt_toolkit.input.typeahead import clear_typeahead
from prompt_toolkit.keys import Keys

_QUIET_SECONDS = 0.75


async def ask_afresh(question: str) -> str:
    """Drops what was typed ahead, and asks once the keys have been still for a moment.

    Raises KeyboardInterrupt or EOFError as a prompt does.
    """
    keyboard = get_app_session().input
    pressed = asyncio.Event()
    with keyboard.raw_mode(), keyboard.attach(pressed.set), suppress(TimeoutError):
        while True:
            async with asyncio.timeout(_QUIET_SECONDS):
                await pressed.wait()
            if any(press.key == Keys.ControlC for press in keyboard.read_keys()):
                raise KeyboardInterrupt
            if keyboard.closed:
                raise EOFError
            pressed.clear()
    keyboard.flush_keys()
    clear_typeahead(keyboard)
    return await PromptSession[str](question).prompt_async(handle_sigint=False)
