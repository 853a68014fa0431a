"""Text to token ids, by a model's tokenizer.json."""

import threading
from pathlib import Path

import tokenizers

_MOST_CHARACTERS_A_TOKEN = 16


class JsonTokenizer:
    def __init__(self, path: Path, max_tokens: int) -> None:
        tokenizer = tokenizers.Tokenizer.from_file(path)
        tokenizer.padding = None
        tokenizer.truncation = tokenizers.Truncation(max_tokens)
        self._tokenizer = tokenizer.compile()
        self._max_characters = max_tokens * _MOST_CHARACTERS_A_TOKEN
        self._lock = threading.Lock()  # each call that overlaps another keeps 2 MB for good

    def encode(self, *texts: str) -> tokenizers.Encoding:
        """Of one text, or of a pair."""
        cut = [text[: self._max_characters].encode(errors="replace").decode() for text in texts]
        with self._lock:
            return self._tokenizer.encode(cut if len(cut) == 2 else cut[0])
