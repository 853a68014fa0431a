"""Keys and passwords, known by a file's name or by their shape. Neither the index nor a tool reads them."""

import fnmatch
import re
from functools import cache
from pathlib import PurePath

_FOLDERS = {".ssh", ".aws", ".azure", ".gnupg", ".kube", ".docker", ".password-store", ".secrets"}
_NAMES = """*.env *.env.* .envrc .netrc _netrc .npmrc .pypirc .pgpass .my.cnf .htpasswd .git-credentials
    *.pem *.key *.p12 *.pfx *.jks *.keystore *.kdbx *.ppk *.tfvars *.tfvars.json *.tfstate *.tfstate.*
    id_rsa* id_dsa* id_ecdsa* id_ed25519* credentials secrets auth.json token.json wp-config.php kubeconfig
    client_secret*.json service[-_]account*.json serviceaccount*.json *-adminsdk-*.json *accesskeys.csv"""
# A longer name of a text, such as "trade secrets.txt", says too little. Its contents decide.
_WORD = r"(secrets?|credentials?|passwords?|api[-_]?keys?)(\.\w+)?"
_DATA = rf"((.*[-_. ])?{_WORD}\.(json|ya?ml|toml|ini|cfg|conf|xml|properties)|{_WORD}\.(txt|csv))\Z"
KEY_LEFT_OUT = " [left out]"
_BEGIN = r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
_KEY_LINE = re.compile(r"[A-Za-z0-9+/]{30}")  # which code that only names the markers lacks
_KEY_BLOCK = re.compile(rf"({_BEGIN})((?:[^-]++|-(?!----))++)(?=-----END)")
_KEY_START = re.compile(rf"{_BEGIN}(?:[\s\"',]|\\[rn])+(?:[\w+/]{{30}}|[\w-]+: )|^PuTTY-User-Key-File-")


def holds_private_key(text: str) -> bool:
    """Also one that is cut short, or quoted in JSON or source code."""
    return _KEY_START.search(text) is not None


def without_private_keys(text: str) -> str:
    """For a key under an ordinary name, as Google Cloud's are. Every other character keeps its offset."""

    def blanked(key: re.Match[str]) -> str:
        lines = "\n" * key[2].count("\n")
        return key[1] + (KEY_LEFT_OUT + lines).ljust(len(key[2])) if _KEY_LINE.search(key[2]) else key[0]

    return _KEY_BLOCK.sub(blanked, text)


def is_secret_name(name: str) -> bool:
    return bool(_pattern().match(name))


def is_secret(path: PurePath) -> bool:
    return is_secret_name(path.name) or any(part.lower() in _FOLDERS for part in path.parts)


@cache
def _pattern() -> re.Pattern[str]:
    return re.compile("|".join([*map(fnmatch.translate, _NAMES.split()), _DATA]), re.IGNORECASE)
