"""Reads a GGUF file's settings. The `gguf` package's reader takes ten seconds over a vocabulary."""

import mmap
import struct
from pathlib import Path
from typing import Any

from agent_smith.errors import InvalidRequestError

_STRING, _ARRAY = 8, 9
_NUMBERS = {0: "B", 1: "b", 2: "H", 3: "h", 4: "I", 5: "i", 6: "f", 7: "?", 10: "Q", 11: "q", 12: "d"}


class _Cursor:
    def __init__(self, data: mmap.mmap) -> None:
        self._data = data

    def number(self, code: str) -> Any:
        return struct.unpack(f"<{code}", self._data.read(struct.calcsize(code)))[0]

    def value(self, kind: int) -> Any:
        if kind == _STRING:
            return self._data.read(self.number("Q")).decode(errors="replace")
        if kind == _ARRAY:
            inner = self.number("I")
            return [self.value(inner) for _ in range(self.number("Q"))]
        return self.number(_NUMBERS[kind])

    def tensor_end(self) -> int:
        """Where the next tensor of the list ends, from the start of the weights."""
        from gguf import GGML_QUANT_SIZES

        self.value(_STRING)
        count = 1
        for _ in range(self.number("I")):
            count *= self.number("Q")
        block, size = GGML_QUANT_SIZES.get(self.number("I"), (1, 0))  # the engine may know newer types
        return int(self.number("Q") + count // block * size)


def read_header(path: Path) -> dict[str, Any]:
    """Refuses a file that is no GGUF, or is cut short."""
    with path.open("rb") as file:
        if file.read(4) != b"GGUF":
            raise InvalidRequestError(f"{path.name} is not a GGUF file.")
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            data.seek(8)
            cursor = _Cursor(data)
            try:
                tensors, count = cursor.number("Q"), cursor.number("Q")
                settings = {cursor.value(_STRING): cursor.value(cursor.number("I")) for _ in range(count)}
                weights = max((cursor.tensor_end() for _ in range(tensors)), default=0)
                if data.tell() + weights <= len(data):
                    return settings
            except (struct.error, KeyError, OverflowError, RecursionError):
                pass
    raise InvalidRequestError(f"{path.name} is damaged or cut short. Download it again.")
