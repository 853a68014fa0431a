"""The one detector of secrets: by a file's name or contents, by a known value, or by their shape."""

from agent_smith.text.secrets.contents import is_list_of_secrets, without_password_columns
from agent_smith.text.secrets.files import holds_private_key, is_secret, is_secret_name, without_private_keys
from agent_smith.text.secrets.keys import Keys, without_key
from agent_smith.text.secrets.typed import without_secrets

__all__ = [
    "Keys",
    "holds_private_key",
    "is_list_of_secrets",
    "is_secret",
    "is_secret_name",
    "without_key",
    "without_password_columns",
    "without_private_keys",
    "without_secrets",
]
