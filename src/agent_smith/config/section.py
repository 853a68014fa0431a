"""What every section of the config shares."""

from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, SecretStr


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, defer_build=True)


def _http_url(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("write a full URL, such as http://127.0.0.1:11434")
    if "@" in parts.netloc:  # URLs are shown in errors and in the page
        raise ValueError("leave the user name and password out of the URL; a key goes in `api_key`")
    return url


def _key(value: object) -> object:
    if value is None or isinstance(value, SecretStr):
        return value
    if not isinstance(value, str | int):
        raise ValueError("write one key, in single quotes")
    key = str(value).strip()
    if not (key.isascii() and key.isprintable()):
        raise ValueError("the key holds a line break or a character that is not ASCII; copy it again")
    return key or None


def _database_url(value: object) -> object:
    if value is None or isinstance(value, SecretStr):
        return value
    url = str(value).strip()
    if url and not url.startswith(("postgresql://", "postgres://")):
        raise ValueError("write it as postgresql://USER:PASSWORD@HOST:5432/NAME, or leave it out for SQLite")
    return url or None


DatabaseUrl = Annotated[SecretStr | None, BeforeValidator(_database_url)]
HttpUrl = Annotated[str, AfterValidator(_http_url)]
ApiKey = Annotated[SecretStr | None, BeforeValidator(_key)]
