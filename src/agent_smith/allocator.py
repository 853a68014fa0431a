"""glibc keeps what worker threads have freed, which after indexing is a third of the process."""

import ctypes
import platform

_M_ARENA_MAX = -8


def use_one_heap() -> None:
    """Threads then reuse what others have freed. Only that heap can be given back whole."""
    if libc := _glibc():
        libc.mallopt(_M_ARENA_MAX, 1)


def give_back_memory() -> None:
    if libc := _glibc():
        libc.malloc_trim(0)


def _glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
