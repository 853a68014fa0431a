"""Where an encoder's files are, and fetching and converting them once."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from agent_smith.config.load import cache_folder
from agent_smith.errors import ProviderError, SmithError
from agent_smith.messages import Progress

GRAPH, WORDS, PIECES = "encoder.onnx", "words.npy", "pieces.npz"
BUNDLED = Path(__file__).with_name("bundled")  # only in bin/agent and the image
_FORMAT = 1  # goes up when the conversion's output changes


class EncoderError(ProviderError):
    code = "encoder_unavailable"


@dataclass(frozen=True, slots=True)
class EncoderFiles:
    repository: str
    revision: str
    tokenizer: str  # the file that the conversion leaves
    megabytes: int  # of the download

    @property
    def name(self) -> str:
        return f"{self.repository.partition('/')[2].lower()}-{self.revision[:7]}-{_FORMAT}"

    @property
    def cached(self) -> Path:
        return cache_folder() / "encoders" / self.name

    def find(self, model_dir: Path | None = None) -> Path | None:
        """The converted model's folder. A `model_dir` stands in for the cache."""
        places = [model_dir.expanduser() / self.name] if model_dir else [BUNDLED / self.name, self.cached]
        return next((folder for folder in places if self._is_whole(folder)), None)

    def fetch(self, report: Callable[[Progress], None] = lambda progress: None) -> Path:
        """The folder appears in one step, whole. A second process waits for the first."""
        from filelock import FileLock

        folder = self.cached
        work = folder.with_name(f"{self.name}.partial")  # outlives a failure, so the download goes on
        try:
            folder.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(folder.with_name(f"{self.name}.lock")):
                if not self._is_whole(folder):
                    self._download(work, report)
                    converted = self._convert(work)
                    shutil.rmtree(folder, ignore_errors=True)
                    converted.rename(folder)
                    shutil.rmtree(work)
        except OSError as error:
            raise EncoderError(f"Cannot write {self.repository} to {folder.parent}: {error}.") from error
        return folder

    def _is_whole(self, folder: Path) -> bool:
        return all((folder / name).is_file() for name in (GRAPH, WORDS, self.tokenizer))

    def _download(self, work: Path, report: Callable[[Progress], None]) -> None:
        from agent_smith.providers.hub import public_file

        def grown(size: int) -> None:
            report(Progress("downloading", size, file.size))

        work.mkdir(exist_ok=True)
        try:
            for name in ("config.json", "tokenizer.json", "model.safetensors"):
                file = public_file(self.repository, self.revision, name)
                file.fetch(work / name, grown)
        except SmithError as error:
            cause = type(error.__cause__).__name__ if error.__cause__ else "a damaged download"
            raise EncoderError(
                f"Cannot fetch {self.repository} from huggingface.co ({cause}). Connect "
                f"once, or copy {self.cached} from a machine that has it."
            ) from error

    def _convert(self, work: Path) -> Path:
        converted = work / f"converted-{os.getpid()}"  # a killed process may have left its child writing
        converted.mkdir(exist_ok=True)
        # -P: a file in the user's working folder must not be taken for a library.
        command = [sys.executable, "-P", "-m", f"{__package__}.convert", str(work), str(converted)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            cause = done.stderr.strip().rpartition("\n")[2] or f"exit code {done.returncode}"
            raise EncoderError(f"Cannot convert {self.repository} ({cause}). Delete {work} and try again.")
        return converted


EMBEDDER = EncoderFiles(
    "ibm-granite/granite-embedding-107m-multilingual",
    "d6cffd338414d6a1c1f5decfad5fec62eebc90d5",
    PIECES,
    megabytes=223,
)
RANKER = EncoderFiles(
    "cross-encoder/ms-marco-MiniLM-L6-v2",
    "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    "tokenizer.json",
    megabytes=92,
)
