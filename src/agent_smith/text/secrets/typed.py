"""Takes out of a sentence whatever looks like a credential, or names a person's account or machine."""

import re
import unicodedata

from agent_smith.config.addresses import is_private

PASSWORD = (
    r"pass(?:word|wd|phrase|code|wort)|contraseña|\bsenha|mot de passe|wachtwoord|пароль"
    r"|密码|密碼|パスワード|비밀번호|(?:seed|recovery) phrase|\bpwd?\b|\bpin\b"
)
_KEY = (
    r"\b(?:api|secret|access|private|licen[cs]e|product|wi-?fi|my|our)[ _-]?key"
    r"|token|secret|credentials?|\bpass"
    r"|\bcvv|\botp|(?:recovery|verification|security|2fa|door|access) code|\bclave|\bchave|密钥|ключ"
)
_STATE = (
    r"not|no|too|being|still|invalid|wrong|incorrect|missing|null|empty|expired|required|stored|used|an?|the"
)
# "the password for the router is …": all up to the end of the clause, since a passphrase has spaces.
_DECLARED = re.compile(
    rf"((?:{PASSWORD}|{_KEY})(?: (?:for|to|of|on|de|do|da|für)(?: [\w.'-]+){{1,3}}?)?)[\"']?"
    rf"(?: ?[:=：]+|(?:'s| (?:is|was|are|es|é|est|ist|lautet|è|это|—))(?= )(?! (?:{_STATE})\b):?|是|为|は|는)"
    r" ?\S.*?(?=[,.;?!] |[，。？]|$| (?:and|but|how|why|what) )",
    re.I,
)
_AFTER_LABEL = re.compile(
    rf"((?:{PASSWORD}|{_KEY}|bearer|basic)(?: to| as)?) "
    r"(?:[\"'“`][^\"'”`]+[\"'”`]|(?=\S*[\d_@#$%])\S{4,})",
    re.I,
)
# "with the password swordfish?", but not "with the password reset form".
_USED = re.compile(rf"(\b(?:with|using) (?:the|my|our) (?:{PASSWORD})) \w+(?=[,.;?!]|$| (?:and|but) )", re.I)
_AFTER_OPTION = re.compile(
    r"(--(?:token|secret|password|[\w-]*key) |authorization: \w+ |\bmysql\w* (?:\S+ ){0,8}(?-i:-p))[^\s?]+",
    re.I,
)
# "swordfish is my password", but not "what is my password".
_DECLARED_AFTERWARDS = re.compile(
    rf"(?<!\S)(?!(?:what|which|where|why|how|when) )()\S+"
    rf"(?= (?:is|was|as) (?:my|our) (?:\S+ )?(?:{PASSWORD})(?!\w))",
    re.I,
)
_PRIVATE = re.compile(
    r"""(?<![\w-])(?:
        (?:sk|pk|rk|gh[pousr]|github_pat|glpat|xox[a-z]|xapp|hf|npm|pypi|whsec|shpat|gsk|xai)[-_]
            (?=[\w-]*[\dA-Z]|[\w-]{16})[\w-]{6,}
      | (?:AKIA|ASIA|AIza|ya29\.|eyJ|SG\.)[\w.=-]{10,}
      | [0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}
      | (?=[A-Z-]*\d)[A-Z0-9]{4,6}(?:-[A-Z0-9]{4,6}){3,}                     # licence key
      | [A-Z]{2}\d\d(?:\ ?[A-Z0-9]{4}){3,7}(?:\ ?[A-Z0-9]{1,3}\b)?           # IBAN
      | [\w.+:%-]{1,100}@[\w-]*[a-zA-Z][\w.:/-]*                                   # mail address or login
      | (?!127\.0\.0\.1|(\d)\.\1\.\1\.\1\b)\d{1,3}(?:\.\d{1,3}){3}[:/\d]*
      | (?:[0-9a-fA-F]{1,4}::?){3,7}[0-9a-fA-F]{1,4}
      | (?!\d{4}-\d\d-\d\d\b|(?:(?:19|20)\d\d[ -]?){2})\+?\(?\d(?:[ ().-]{0,2}\d){8,}  # card or phone
      | (?<!\.)[\w.-]{1,100}\.(?:internal|local|lan|corp|intranet)\b\S*
      | (?<![/:.])(?:~/|[A-Za-z]:[\\/]|\\\\|/(?!etc/|usr/|dev/|proc/)[\w.-]+/)\S*
      | -----BEGIN.*
    )""",
    re.X | re.A,
)
_URL = re.compile(r"\b([a-z][a-z0-9+]*)://(\S*@)?([^\s/:?#]*)\S*", re.I | re.A)
_ASCII_WORD = re.compile(r"[!-~]{4,}")
_ALGORITHM = re.compile(
    r"(?:argon|sha|pbkdf|md|base|aes|rsa|wpa|oauth|fido|utf|ed)-?\d+[a-z]{0,2}|1password", re.I
)


def without_secrets(text: str) -> str:
    """One line, without keys, tokens, declared passwords, mail addresses, and private hosts and paths."""
    # Full-width letters and zero-width characters would hide a key from the patterns.
    text = "".join(c for c in unicodedata.normalize("NFKC", text) if unicodedata.category(c) != "Cf")
    text = _URL.sub(_public_host, " ".join(text.split()))
    for labelled in (_DECLARED, _AFTER_LABEL, _USED, _AFTER_OPTION, _DECLARED_AFTERWARDS):
        text = labelled.sub(r"\1 ", text)
    text = _PRIVATE.sub(" ", text)
    wary = re.search(PASSWORD, text, re.I) is not None
    text = _ASCII_WORD.sub(lambda word: " " if _looks_secret(word[0], wary) else word[0], text)
    return " ".join(text.split())


def _public_host(url: re.Match[str]) -> str:
    """Paths and queries carry tokens and private names, so a link is reduced to its site."""
    scheme, login, host = url.groups()
    public = scheme.lower() in ("http", "https") and not login and "." in host and not is_private(host)
    return host if public else " "


def _looks_secret(word: str, wary: bool) -> bool:
    """`wary`: the sentence speaks of a password, so any word of letters and digits may be it."""
    word = word.strip("\"'`()[],.;:?")
    mixed = bool(re.search(r"\d", word) and re.search(r"[A-Za-z]", word))
    if wary and (mixed or re.fullmatch(r"\d{5,}", word)) and not _ALGORITHM.fullmatch(word):
        return True
    if mixed and len(word) >= 8 and re.search(r"[!#$%^&*]", word):
        return True
    if re.fullmatch(r"[A-Za-z0-9+/]{32,}=*", word):  # base64
        word = re.sub("[+/]", "0", word)
    return any(_looks_random(run) for run in re.findall(r"[A-Za-z0-9]{8,}", word))


def _looks_random(run: str) -> bool:
    """Names, however long, are made of words. Keys fall apart into pieces of a character or two."""
    pieces = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", run)
    numbers = sum(piece.isdigit() for piece in pieces)
    if len(run) < 16:
        return len(pieces) >= 5 and numbers >= 2
    return len(run) / len(pieces) < 3.2 or numbers >= 2 or max(map(len, pieces)) > (24 if not numbers else 11)
