"""Finds an embedder that is already in ONNX: the user's own, or the one that version 0.1 fetched."""

from pathlib import Path

_EARLIER = "models--Xenova--all-MiniLM-L6-v2/snapshots/751bff37182d3f1213fa05d7196b954e230abad9"


def in_folder(folder: Path) -> tuple[Path, Path] | None:
    tokenizer = folder / "tokenizer.json"
    for name in ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx"):
        if (folder / name).is_file() and tokenizer.is_file():
            return folder / name, tokenizer
    return None


def in_cache() -> tuple[Path, Path] | None:
    # The cache's layout is documented, and the library's own lookup takes 0.1 s to import.
    from huggingface_hub.constants import HF_HUB_CACHE

    return in_folder(Path(HF_HUB_CACHE, _EARLIER))
