"""Failures that may pass, and how long to wait before trying again."""

import asyncio
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from time import time

from agent_smith.errors import SmithError


class TransientError(Exception):
    """A failure that may pass. `error` is what the user is told if it does not."""

    def __init__(self, error: SmithError, retry_after: float | None = None, status: int = 0) -> None:
        self.error = error
        self.retry_after = retry_after
        self.status = status


async def wait_to_retry(failure: TransientError, attempt: int) -> None:
    """Sleeps before the next attempt, or raises the failure when there should be none."""
    delay = 0.25 * 3**attempt if failure.retry_after is None else failure.retry_after
    if attempt >= 2 or delay > 30:
        raise failure.error from None
    await asyncio.sleep(delay)


def retry_after(headers: Mapping[str, str]) -> float | None:
    try:
        if milliseconds := headers.get("retry-after-ms"):
            return float(milliseconds) / 1000
        value = headers.get("retry-after", "")
        return float(value) if value[:1].isdigit() else parsedate_to_datetime(value).timestamp() - time()
    except ValueError:
        return None
