"""A pull in a child process: Cancel ends it at once, and converting takes none of the server's memory."""

import asyncio
import json
import signal
import subprocess
import sys
from collections.abc import AsyncGenerator
from contextlib import suppress
from dataclasses import asdict

from agent_smith.errors import ProviderError, SmithError
from agent_smith.providers.base import PullProgress


async def pull_in_child(source: str, *, offline: bool) -> AsyncGenerator[PullProgress, None]:
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", __name__, json.dumps([source, offline])),
        stdin=subprocess.PIPE,  # not the terminal
        stdout=subprocess.PIPE,
    )
    assert process.stdout
    try:
        async for line in process.stdout:
            said = json.loads(line)
            if "error" in said:
                raise ProviderError(said["error"], code=said["code"])
            yield PullProgress(**said)
        if await process.wait():
            raise ProviderError(f"Pulling {source} broke off. Start it again to go on from there.")
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()


def _main(source: str, offline: bool) -> None:
    from agent_smith.providers.builtin.pull import plan_pull

    def say(progress: PullProgress) -> None:
        print(json.dumps(asdict(progress)), flush=True)  # fails, and so ends this, once the parent has gone

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        plan = plan_pull(source, offline=offline)
        plan.run(say)
        say(PullProgress("success", plan.size, plan.size, plan.licence))
    except SmithError as error:
        print(json.dumps({"error": str(error), "code": error.code}))


if __name__ == "__main__":
    _main(*json.loads(sys.argv[1]))
