"""Installs a model from huggingface.co or from disk: first a plan to show, then the work."""

import json
import os
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from filelock import FileLock, Timeout

from agent_smith.errors import (
    ConflictError,
    DiskFullError,
    ForbiddenError,
    InvalidRequestError,
    NotFoundError,
    StoreError,
    is_disk_full,
)
from agent_smith.providers.base import PullProgress
from agent_smith.providers.builtin.convert import check_convertible, convert
from agent_smith.providers.builtin.installed import (
    InstalledModel,
    find_installed,
    install,
    models_folder,
    size_text,
    unfinished_folder,
)
from agent_smith.providers.builtin.model_files import is_gguf, model_files, model_name, plain_name
from agent_smith.providers.builtin.recommended import RECOMMENDED
from agent_smith.providers.hub import HubFile, look_up

_ON_THE_HUB = re.compile(
    r"(?:(?:https://)?(?:huggingface|hf)\.co/)?(?P<repository>\w[\w.-]{0,95}/\w[\w.-]{0,95})"
    r"(?:/(?:blob|resolve|tree)/(?P<revision>[^/?]+))?(?:/(?P<file>[^?]*))?(?:\?.*)?",
    re.ASCII,
)


@dataclass(frozen=True, slots=True)
class LocalFile:
    location: Path
    path: str
    size: int

    def read(self) -> bytes:
        return self.location.read_bytes()

    def fetch(self, target: Path, report: Callable[[int], None]) -> None:
        with self.location.open("rb") as original, target.open("wb") as copy:
            while piece := original.read(1 << 24):
                copy.write(piece)
                report(copy.tell())


@dataclass(frozen=True, slots=True)
class PullPlan:
    name: str
    source: str
    revision: str
    licence: str | None
    files: Sequence[HubFile | LocalFile]

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)

    @property
    def converts(self) -> bool:
        return not is_gguf(self.files[0].path)

    @property
    def is_installed(self) -> bool:
        there = find_installed(self.name)
        return there is not None and (there.source, there.revision) == (self.source, self.revision)

    def run(self, report: Callable[[PullProgress], None]) -> InstalledModel:
        """`report` may raise, to stop. What has been downloaded stays for the next try."""
        work = unfinished_folder(self.name)
        with _disk_errors(), _alone(self.name):
            if self.is_installed and (there := find_installed(self.name)):
                return there
            fetched, ready = work / self.revision, work / "ready"
            for outdated in work.glob("*/"):
                if outdated != fetched:
                    shutil.rmtree(outdated)
            fetched.mkdir(parents=True, exist_ok=True)
            self._check_disk(sum(file.stat().st_size for file in fetched.iterdir()))
            try:
                if self.converts:
                    first = self.files[0]
                    weights = (
                        first.location.parent
                        if isinstance(first, LocalFile)
                        else self._fetch(fetched, report)
                    )
                    self._convert(weights, ready, report)
                else:
                    ready = self._fetch(fetched, report)
                model = install(ready, self.name, self.source, self.revision, self.licence)
            except InvalidRequestError:  # another try would end the same way
                shutil.rmtree(work)
                raise
            shutil.rmtree(work)
            return model

    def _check_disk(self, already: int) -> None:
        copied = 0 if self.converts and isinstance(self.files[0], LocalFile) else self.size
        needed = copied + (0.55 * self.size if self.converts else 0) - already  # 8.5 bits for each 16
        if needed > (free := shutil.disk_usage(models_folder()).free):
            raise StoreError(
                f"{self.name} needs {size_text(needed)} in {models_folder()}, and {size_text(free)} is free. "
                "Free some space, or set AGENT_SMITH_MODELS to a folder on another disk.",
                code="disk_full",
            )

    def _fetch(self, folder: Path, report: Callable[[PullProgress], None]) -> Path:
        before, total = 0, self.size
        status = "copying" if isinstance(self.files[0], LocalFile) else "downloading"

        def grown(size: int) -> None:
            report(PullProgress(status, before + size, total, self.licence))

        for file in self.files:
            file.fetch(folder / plain_name(PurePosixPath(file.path).name), grown)
            before += file.size
        return folder

    def _convert(self, weights: Path, ready: Path, report: Callable[[PullProgress], None]) -> None:
        def converted(done: int, total: int) -> None:
            report(PullProgress("converting", self.size * done // total, self.size, self.licence))

        ready.mkdir()
        try:
            convert(weights, ready / "model.gguf", converted)
        except (KeyError, IndexError, ValueError, FileNotFoundError) as error:
            raise InvalidRequestError(
                f"{self.source} cannot be converted: its files are damaged or incomplete ({error!r}). "
                "Download it again, or pull a GGUF of it."
            ) from error


def plan_pull(source: str, *, offline: bool) -> PullPlan:
    source = source.strip()
    path, short = Path(os.path.expanduser(source)), source.lower().removeprefix("builtin/")  # noqa: PTH111
    known = next((one.source for one in RECOMMENDED if short in (one.name, one.source.lower())), source)
    with _disk_errors():
        plan = _plan_local(path) if source and path.exists() else _plan_download(known, offline)
    if plan.name in ("quote", "memory"):
        raise InvalidRequestError(f"The name builtin/{plan.name} is taken. Pull a copy with another name.")
    if (there := find_installed(plan.name)) and there.source.lower() != plan.source.lower():
        raise ConflictError(
            f"builtin/{plan.name} is already installed, from {there.source}. Remove it first, "
            f"on the Models screen or with `agent-smith models remove {plan.name}`."
        )
    if plan.converts:
        config = next((file for file in plan.files if file.path == "config.json"), None)
        try:
            settings = dict(json.loads(config.read())) if config else {}
        except (ValueError, TypeError):
            settings = {}
        check_convertible(settings, plan.source)
    return plan


def _plan_local(path: Path) -> PullPlan:
    path = path.resolve() if path.name in ("", "..") else path.absolute()  # a link keeps its own name
    folder = path if path.is_dir() else path.parent
    found = [LocalFile(file, file.name, file.stat().st_size) for file in folder.iterdir() if file.is_file()]
    wanted = None if path.is_dir() else path.name
    if wanted and not is_gguf(wanted):
        raise InvalidRequestError(f"{path} is not a .gguf file. For safetensors, name their folder.")
    chosen = model_files({file.path: file.size for file in found}, wanted, str(path))
    files = [file for file in found if file.path in chosen]
    revision = str(max(file.location.stat().st_mtime_ns for file in files))
    return PullPlan(model_name(path.name), str(path), revision, None, files)


def _plan_download(source: str, offline: bool) -> PullPlan:
    if not (address := _ON_THE_HUB.fullmatch(source)) or re.search(
        r"\.\.|--|[.-](/|$)", address["repository"]
    ):
        raise NotFoundError(
            f"{source!r} is neither a file or folder here nor a huggingface.co repository. "
            "Write OWNER/NAME, OWNER/NAME/FILE.gguf or a path.",
            code="model_not_found",
        )
    if offline:
        raise ForbiddenError(
            "agent-smith runs offline, so it downloads nothing. Pull a file or folder from disk instead.",
            code="offline",
        )
    name, wanted = address["repository"], unquote(address["file"] or "") or None
    source = f"{name}/{wanted}" if wanted else name
    repository = look_up(name, address["revision"])
    if not (wanted or address["revision"] or any(is_gguf(file.path) for file in repository.files)):
        published = next((one.gguf for one in RECOMMENDED if one.source == name), f"{name}-GGUF")
        with suppress(NotFoundError, ForbiddenError):
            ready_made = look_up(published)
            if any(is_gguf(file.path) for file in ready_made.files):
                repository = replace(ready_made, licence=ready_made.licence or repository.licence)
    chosen = model_files({file.path: file.size for file in repository.files}, wanted, source)
    files = [file for file in repository.files if file.path in chosen]
    revision = plain_name(repository.revision)
    return PullPlan(model_name(source.rpartition("/")[2]), source, revision, repository.licence, files)


@contextmanager
def _alone(name: str) -> Iterator[None]:
    unfinished_folder("").mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(unfinished_folder(f".{name}.lock"), timeout=0):
            yield
    except Timeout:
        raise ConflictError(f"{name} is already being pulled. Wait for that to end.") from None


@contextmanager
def _disk_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if is_disk_full(error):
            raise DiskFullError from error
        raise StoreError(f"Cannot use {error.filename or models_folder()}: {error.strerror}.") from error
