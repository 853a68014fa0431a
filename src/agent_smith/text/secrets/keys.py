"""The config's own secrets, which no tool may hand to a model and no error may repeat."""

import re

from agent_smith.config import Config

_SHORTEST = 8  # local servers are given placeholders such as "ollama" or "EMPTY"
_MASKED = re.compile(r"\b(sk|pk|key)-[\w*.-]{6,}")


def without_key(said: str, key: str) -> str:
    """What a server said, which may repeat the key that it was sent, whole or partly starred."""
    return _MASKED.sub("[key]", said.replace(key, "[key]") if key else said)


class Keys:
    def __init__(self, config: Config) -> None:
        secrets = [config.server.api_key, *(provider.api_key for provider in config.providers.values())]
        for server in config.mcp_servers.values():
            named = {**server.env, **server.headers}
            secrets += [value for name, value in named.items() if _names_a_secret(name)]
        # Of "Bearer abc", the token.
        values = {secret.get_secret_value().rpartition(" ")[2] for secret in secrets if secret}
        values.update(re.findall(r"(?:^\w+://[^:/@]*:|[?&]password=)([^@&]+)", config.database or ""))
        self._values = sorted((value for value in values if len(value) >= _SHORTEST), key=len, reverse=True)

    def hidden_in(self, text: str) -> str:
        for value in self._values:
            text = text.replace(value, "[key]")
        return text


def _names_a_secret(name: str) -> bool:
    return any(word in name.lower() for word in ("key", "token", "secret", "passw", "auth", "cookie"))
