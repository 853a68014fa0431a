"""Where the built-in embedder's two files are, and fetching them once."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

from agent_smith.messages import Progress
from agent_smith.providers.embedders.base import EmbedderError

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
BUNDLED = Path(__file__).with_name("model")  # only in bin/agent and the image
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_MODEL, _TOKENIZER = "onnx/model_quantized.onnx", "tokenizer.json"


def in_folder(folder: Path) -> tuple[Path, Path] | None:
    for name in (_MODEL, "model_quantized.onnx", "onnx/model.onnx", "model.onnx"):
        if (folder / name).is_file() and (folder / _TOKENIZER).is_file():
            return folder / name, folder / _TOKENIZER
    return None


def in_cache() -> tuple[Path, Path] | None:
    if files := in_folder(BUNDLED):
        return files
    # The cache's layout is documented, and the library's own lookup takes 0.1 s to import.
    from huggingface_hub.constants import HF_HUB_CACHE

    return in_folder(Path(HF_HUB_CACHE, f"models--{REPOSITORY.replace('/', '--')}", "snapshots", _REVISION))


def download(report: Callable[[Progress], None]) -> tuple[Path, Path]:
    import httpx2
    from huggingface_hub import constants, hf_hub_download
    from huggingface_hub.utils.tqdm import tqdm

    constants.HF_HUB_DISABLE_TELEMETRY = True  # or it also looks up, and reports, which tools it runs under

    class Reporter(tqdm):
        def __init__(self, **options: Any) -> None:
            super().__init__(**{**options, "file": io.StringIO(), "disable": False})  # type: ignore[no-untyped-call]

        def display(self, *_: Any, **__: Any) -> None:
            report(Progress("downloading", int(self.n), int(self.total or 0)))

    def fetch(name: str) -> Path:
        return Path(hf_hub_download(REPOSITORY, name, revision=_REVISION, token=False, tqdm_class=Reporter))

    try:
        return fetch(_MODEL), fetch(_TOKENIZER)
    except (OSError, RuntimeError, httpx2.HTTPError) as error:
        raise EmbedderError(
            f"Cannot fetch {REPOSITORY} from huggingface.co ({type(error).__name__}). "
            f"Connect once, or point knowledge.model_dir at a folder with {_MODEL} and {_TOKENIZER}."
        ) from error
