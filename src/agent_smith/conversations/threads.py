"""Threads for calls that mostly wait for the store. In asyncio's few, they would hold up every search."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar, TypeVarTuple

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

_THREADS = ThreadPoolExecutor(128, "store")  # each starts only when the others are busy


def in_thread(function: Callable[[*Arguments], T], *arguments: *Arguments) -> asyncio.Future[T]:
    return asyncio.get_running_loop().run_in_executor(_THREADS, function, *arguments)
