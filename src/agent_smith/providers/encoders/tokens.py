"""Text to token ids."""

import math
import re
import threading
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import numpy as np
import tokenizers

_LONGEST_PIECE = 16  # characters


class JsonTokenizer:
    def __init__(self, path: Path, max_tokens: int) -> None:
        tokenizer = tokenizers.Tokenizer.from_file(path)
        tokenizer.padding = None
        tokenizer.truncation = tokenizers.Truncation(max_tokens)
        self._tokenizer = tokenizer.compile()
        self._max_tokens = max_tokens
        self._lock = threading.Lock()  # each call that overlaps another keeps 2 MB for good

    def encode(self, *texts: str) -> tokenizers.Encoding:
        """Of one text, or of a pair."""
        cut = [_readable_start(text, self._max_tokens) for text in texts]
        with self._lock:
            return self._tokenizer.encode(cut if len(cut) == 2 else cut[0])


class UnigramTokenizer:
    """XLM-RoBERTa's: each word is split into its likeliest pieces.

    The libraries build a trie of the 250,000 pieces at every start. That takes sentencepiece as long as a
    whole `--prompt` takes, and `tokenizers` 285 MB.
    """

    _START, _END, _UNKNOWN = 0, 2, 3
    # Beside NFKC, its rules drop control characters and take invisible ones for spaces.
    _DROPPED = re.compile("[\x01-\x08\x0b\x0e-\x1f\x7f\x8f\x9f]")
    _WORD = re.compile(r"[^\s\u200b-\u200f\ufeff\ufffd▁]+")

    def __init__(self, path: Path, max_tokens: int) -> None:
        with np.load(path) as saved:
            self._pieces = saved["pieces"].tobytes().decode().split("\n")  # sorted
            self._ids = saved["ids"].data
            self._scores = saved["scores"].data  # log probabilities
            self._unknown_score = float(saved["scores"].min()) - 10
        self._max_tokens = max_tokens
        self._word = lru_cache(maxsize=8192)(self._split)

    def encode(self, text: str) -> list[int]:
        text = unicodedata.normalize("NFKC", self._DROPPED.sub("", _readable_start(text, self._max_tokens)))
        ids = [self._START]
        for word in self._WORD.findall(text):
            # Unspaced scripts give whole sentences here, which are not worth keeping.
            ids += (self._word if len(word) <= 2 * _LONGEST_PIECE else self._split)(f"▁{word}")
            if len(ids) >= self._max_tokens:
                break
        return [*ids[: self._max_tokens - 1], self._END]

    def _split(self, word: str) -> tuple[int, ...]:
        # For each length of prefix: the best score, where its last piece starts, and that piece.
        best = [(0.0, 0, 0)] + [(-math.inf, 0, 0)] * len(word)
        for start in range(len(word)):
            for end, piece, score in self._pieces_from(word, start):
                if (total := best[start][0] + score) > best[end][0]:
                    best[end] = (total, start, piece)
        backwards: list[int] = []
        end = len(word)
        while end:
            _, end, piece = best[end]
            if not (piece == self._UNKNOWN and backwards[-1:] == [piece]):  # a run of them counts as one
                backwards.append(piece)
        return tuple(reversed(backwards))

    def _pieces_from(self, word: str, start: int) -> Iterator[tuple[int, int, float]]:
        """The end, id and score of each piece that the word may go on with."""
        yield start + 1, self._UNKNOWN, self._unknown_score
        at = 0
        for end in range(start + 1, len(word) + 1):
            at = bisect_left(self._pieces, part := word[start:end], at)
            if at == len(self._pieces) or not self._pieces[at].startswith(part):
                return
            if self._pieces[at] == part:
                yield end, self._ids[at], self._scores[at]


def _readable_start(text: str, max_tokens: int) -> str:
    """Half characters, which JSON and terminals can carry, become question marks."""
    return text[: max_tokens * _LONGEST_PIECE].encode(errors="replace").decode()
