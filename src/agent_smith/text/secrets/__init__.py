"""The one detector of secrets: by a file's name, by a known value, or by their shape in typed text."""

from agent_smith.text.secrets.files import holds_private_key, is_secret, is_secret_name, without_private_keys
from agent_smith.text.secrets.keys import Keys, without_key
from agent_smith.text.secrets.typed import without_secrets

__all__ = [
    "Keys",
    "holds_private_key",
    "is_secret",
    "is_secret_name",
    "without_key",
    "without_private_keys",
    "without_secrets",
]
