"""Which of a repository's or a folder's files make up a model, and what it is called."""

import re

from agent_smith.errors import InvalidRequestError, NotFoundError
from agent_smith.providers.builtin.convert import SETTINGS_FILES

_PART = re.compile(r"-\d{5}-of-(\d{5})(?=\.gguf$)", re.IGNORECASE)
_QUANTIZATIONS = ("q4_k_m", "q4_0", "q5_k_m", "q8_0")  # from a repository that has several
_SMALL = 1_200_000_000  # bytes; a model whose q8_0 is no larger loses too much at four bits


def model_files(sizes: dict[str, int], wanted: str | None, source: str) -> list[str]:
    """The parts of one GGUF, or else the safetensors with their settings."""
    models: dict[str, list[str]] = {}
    for path in sizes:
        if is_gguf(path) and (wanted or not re.search("mmproj|imatrix", path, re.IGNORECASE)):
            models.setdefault(_PART.sub("", path), []).append(path)
    if wanted and _PART.sub("", wanted) not in models:
        there = f" It has: {', '.join(list(models)[:12])}." if models else ""
        raise NotFoundError(f"{source} is not a GGUF file of that repository.{there}", code="model_not_found")
    if not models:
        weights = [path for path in sizes if re.fullmatch(r"model[^/]*\.safetensors", path)]
        if not weights:
            raise InvalidRequestError(f"{source} holds neither a GGUF file nor a model in safetensors.")
        return [*weights, *SETTINGS_FILES]

    def rank(model: str) -> tuple[int, int]:
        size = sum(sizes[part] for part in models[model])
        place = next(
            (n for n, kind in enumerate(_QUANTIZATIONS) if kind in model.lower()), len(_QUANTIZATIONS)
        )
        return (-1 if "q8_0" in model.lower() and size <= _SMALL else place), size

    parts = models[_PART.sub("", wanted) if wanted else min(models, key=rank)]
    if (split := _PART.search(parts[0])) and int(split[1]) != len(parts):
        raise InvalidRequestError(f"{source} comes in {int(split[1])} parts, and has only {len(parts)}.")
    return parts


def is_gguf(path: str) -> bool:
    return path.lower().endswith(".gguf")


def model_name(last_part: str) -> str:
    return plain_name(_PART.sub("", last_part).lower().removesuffix(".gguf"))


def plain_name(name: str) -> str:
    """One that is safe as a folder's name on every system."""
    return re.sub(r"[^\w.+-]+", "-", name).strip(".") or "model"
