"""Reads the config file and the environment into a `Config`."""

import difflib
import io
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, get_args

import platformdirs
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from agent_smith.config.addresses import ollama_url
from agent_smith.config.schema import DEFAULT_URLS, Config
from agent_smith.config.section import Section
from agent_smith.errors import ConfigError

_VARIABLE = re.compile(r"\$\{([A-Za-z_][A-Za-z0-9_]*)\}")
_BRANCH = re.compile(r"\[|^(constrained-)?(str|int|bool)$")


def default_config_path() -> Path:
    return platformdirs.user_config_path("agent-smith", appauthor=False) / "config.yaml"


def default_data_dir() -> Path:
    home = os.environ.get("AGENT_SMITH_HOME")
    return Path(home).expanduser() if home else platformdirs.user_data_path("agent-smith", appauthor=False)


def cache_folder() -> Path:
    return platformdirs.user_cache_path("agent-smith", appauthor=False)


def load_config(path: Path | None = None, overrides: Mapping[str, Any] | None = None) -> Config:
    """`overrides` has the file's shape and wins over it."""
    file = path or default_config_path()
    return _validated(file, _environment(file), _read(file) if path or file.exists() else {}, overrides)


def load_database_url(path: Path | None = None) -> str | None:
    """For the commands that must work whatever else is wrong with the config."""
    file = path or default_config_path()
    try:
        may_name_it = b"database_url" in file.read_bytes().replace(b"\0", b"")  # also as UTF-16
    except OSError:
        may_name_it = bool(path) or os.path.lexists(file)  # the SQLite file may be the wrong store
    written = (
        {key: value for key, value in _read(file).items() if key == "database_url"} if may_name_it else {}
    )
    ignored = {"OLLAMA_HOST", "OPENAI_API_KEY", "ANTHROPIC_API_KEY", "AGENT_SMITH_API_KEY"}
    environment = {name: value for name, value in _environment(file).items() if name not in ignored}
    return _validated(file, environment, written, None).database


def _environment(file: Path) -> dict[str, str]:
    return {**_read_dotenv(file.parent / ".env"), **os.environ}


def _read(file: Path) -> dict[str, Any]:
    from agent_smith.config.yaml_file import read_yaml  # slow to import

    return read_yaml(file)


def _validated(
    file: Path, environment: Mapping[str, str], written: dict[str, Any], overrides: Mapping[str, Any] | None
) -> Config:
    try:
        values = _merge(_expand(written, environment, ()), overrides or {})
        config = Config.model_validate(_merge(_from_environment(values, environment), values))
    except ValidationError as error:
        # Not chained: pydantic's own text quotes the input, which may be a key.
        raise ConfigError("\n".join(f"{file}: {explain(fault)}" for fault in error.errors())) from None
    except ValueError as error:
        raise ConfigError(f"{file}: {error}") from None
    config._source = str(file)
    config._found = frozenset(config.providers.keys() - values.get("providers", {}).keys())
    return config


def _read_dotenv(file: Path) -> dict[str, str]:
    if not file.is_file():
        return {}
    import chardet
    from dotenv import dotenv_values

    try:
        data = file.read_bytes()
    except OSError as error:
        raise ConfigError(f"{file}: cannot be read: {error.strerror}.") from None
    text = data.decode(chardet.detect(data)["encoding"] or "utf-8", "replace")
    values = dotenv_values(stream=io.StringIO(text, newline=None), interpolate=False)
    return {name: value for name, value in values.items() if value is not None}


def _expand(value: Any, environment: Mapping[str, str], path: tuple[str, ...]) -> Any:
    """Runs on parsed values, so that a variable's content is never read as YAML."""
    if isinstance(value, dict):
        # A key with nothing after it is one whose lines were commented out.
        return {
            key: _expand(item, environment, (*path, str(key)))
            for key, item in value.items()
            if item is not None
        }
    if isinstance(value, list):
        return [_expand(item, environment, path) for item in value]
    if not isinstance(value, str):
        return value
    for name in _VARIABLE.findall(value):
        if name not in environment and path[-1] != "api_key":
            raise ValueError(
                f"{'.'.join(path)}: ${{{name}}} is not set. Set it in the environment or in .env "
                "beside this file."
            )
    return _VARIABLE.sub(lambda match: environment.get(match[1], ""), value)


def _from_environment(values: dict[str, Any], environment: Mapping[str, str]) -> dict[str, Any]:
    try:
        ollama = ollama_url(environment.get("OLLAMA_HOST", ""))
    except ValueError:
        raise ConfigError("OLLAMA_HOST is not an address. Write it as HOST:PORT.") from None
    providers: dict[str, Any] = {"ollama": {"base_url": ollama}}
    for kind in ("openai", "anthropic"):
        written = values.get("providers")
        entry = written.get(kind) if isinstance(written, dict) else None
        url = entry.get("base_url") if isinstance(entry, dict) else None
        key = environment.get(f"{kind.upper()}_API_KEY")
        # A vendor's key goes to another address only when the file says so.
        if key and (url is None or str(url).rstrip("/") == DEFAULT_URLS[kind]):
            providers[kind] = {"api_key": key}
    return {
        "providers": providers,
        "server": {"api_key": environment.get("AGENT_SMITH_API_KEY")},
        "database_url": environment.get("AGENT_SMITH_DATABASE_URL"),
    }


def _merge(base: Mapping[str, Any], top: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in top.items():
        both_sections = isinstance(value, Mapping) and isinstance(merged.get(key), Mapping)
        merged[key] = _merge(merged[key], value) if both_sections else value
    return merged


def path_of(location: Sequence[str | int]) -> list[str]:
    """The keys that lead to a fault, without pydantic's labels for the branches of a union."""
    return [str(step) for step in location if not _BRANCH.search(str(step))]


def explain(fault: ErrorDetails) -> str:
    *parents, name = map(str, fault["loc"])
    key = ".".join(path_of(fault["loc"]))
    if fault["type"] == "extra_forbidden":
        known = _keys_under(parents)
        close = difflib.get_close_matches(name, known, n=1)
        fix = f"Did you mean `{close[0]}`?" if close else f"The keys here are: {', '.join(known)}."
        return f"{key}: unknown key. {fix}"
    if fault["type"] == "missing":
        example = {"kind": "openai (or ollama, anthropic)", "base_url": "http://127.0.0.1:8000/v1"}
        return f"{key}: missing. Add `{name}: {example.get(name, '…')}`."
    if fault["type"] in ("model_type", "dict_type"):
        return f"{key}: write a section of `key: value` lines here."
    if fault["loc"][-1] == "[key]":
        return f"{key}: choose a name of letters, digits, `.`, `_` and `-`."
    if fault["type"] == "tuple_type":
        return f"{key}: write a list here, such as [one, two]."
    return f"{key}: {fault['msg'].removeprefix('Value error, ').replace('Input should', 'should')}."


def _keys_under(path: list[str]) -> list[str]:
    section: Any = Config
    for step in path:
        is_section = isinstance(section, type) and issubclass(section, Section)
        section = section.model_fields[step].annotation if is_section else get_args(section)[-1]
    return list(section.model_fields)
