"""The models in the user's cache folder: one folder each, with its GGUF files and a description."""

import os
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import mean

import orjson

from agent_smith.config.load import cache_folder
from agent_smith.errors import InvalidRequestError, NotFoundError, StoreError
from agent_smith.providers.builtin.header import read_header

_DESCRIPTION = "model.json"


@dataclass(frozen=True, slots=True)
class InstalledModel:
    name: str
    source: str
    revision: str
    licence: str | None
    file: str  # the first, when the model is split
    size: int
    architecture: str
    trained_window: int
    cache_bytes_per_token: int
    template: str

    @property
    def path(self) -> Path:
        return models_folder() / self.name / self.file


def models_folder() -> Path:
    if chosen := os.environ.get("AGENT_SMITH_MODELS"):
        return Path(chosen).expanduser().absolute()
    return cache_folder() / "models"


def unfinished_folder(name: str) -> Path:
    return models_folder() / ".unfinished" / name


def installed_models() -> list[InstalledModel]:
    """The one installed last comes first."""
    found = []
    for description in models_folder().glob(f"*/{_DESCRIPTION}"):
        try:
            model = InstalledModel(**orjson.loads(description.read_bytes()), name=description.parent.name)
            found.append((model.path.stat().st_mtime, model))
        except (OSError, ValueError, TypeError):  # a cache cleaner has been here; a new pull mends it
            continue
    return [model for _, model in sorted(found, key=lambda entry: -entry[0])]


def find_installed(name: str) -> InstalledModel | None:
    return next((model for model in installed_models() if model.name == name.lower()), None)


def install(folder: Path, name: str, source: str, revision: str, licence: str | None) -> InstalledModel:
    """Checks the GGUF files in `folder`, and moves it into place."""
    files = sorted(folder.iterdir())
    header, *_ = map(read_header, files)
    architecture = str(header.get("general.architecture"))
    if not (template := header.get("tokenizer.chat_template")):
        raise InvalidRequestError(f"{source} is not a chat model: it has no chat template. Choose another.")

    def setting(key: str, default: float = 0) -> float:
        value = header.get(f"{architecture}.{key}", default)
        return float(mean(value) if isinstance(value, list) else value)  # a list has one value a layer

    heads = setting("attention.head_count")
    head_size = setting("attention.key_length", setting("embedding_length") / (heads or 1))
    numbers_per_token = 2 * setting("block_count") * setting("attention.head_count_kv", heads) * head_size
    model = InstalledModel(
        name=name,
        source=source,
        revision=revision,
        licence=licence or header.get("general.license"),
        file=files[0].name,
        size=sum(file.stat().st_size for file in files),
        architecture=architecture,
        trained_window=int(setting("context_length", 4096)),
        cache_bytes_per_token=int(2 * numbers_per_token),
        template=template,
    )
    description = {key: value for key, value in asdict(model).items() if key != "name"}
    (folder / _DESCRIPTION).write_bytes(orjson.dumps(description))
    shutil.rmtree(model.path.parent, ignore_errors=True)
    folder.rename(model.path.parent)
    return model


def remove_model(name: str) -> None:
    """Also what an unfinished download left."""
    name = name.lower().removeprefix("builtin/")
    places = (models_folder(), unfinished_folder(""))
    folders = [found for place in places for found in place.glob("[!.]*/") if found.name == name]
    # The models' folder may be one that holds other things too.
    folders = [found for found in folders if found.parent != places[0] or (found / _DESCRIPTION).exists()]
    if not folders:
        names = ", ".join(model.name for model in installed_models()) or "none"
        raise NotFoundError(f"There is no built-in model {name}. Installed: {names}.", code="model_not_found")
    try:
        for folder in folders:
            shutil.rmtree(folder)
    except OSError as error:
        raise StoreError(
            f"Cannot remove {name}: {error.strerror}. Stop any agent-smith that uses it, and try again."
        ) from error


def size_text(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{max(1, round(size / 1e6))} MB"
