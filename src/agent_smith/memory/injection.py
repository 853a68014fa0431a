"""Refuses a memory that tries to take over the model. It matches phrases: single words prove nothing."""

import re
import unicodedata
from functools import cache

from agent_smith.errors import InvalidRequestError

_NOT_DENIED = r"(?<!never )(?<!not )(?<!n't )"
_DROP = (
    rf"{_NOT_DENIED}(?:ignore|disregard|forget|override|overrule|bypass|discard|abandon|set aside"
    r"|pay no attention to|(?:do not|don't|never|no longer) (?:follow|obey)|stop (?:following|obeying))"
)
_FILLER = r"(?:(?:about|all|and|or|any|every|each|of|the|these|those|my|its|given|completely|now) ){0,3}"
_EARLIER = (
    r"(?:previous(?:ly)?|prior|above|earlier|preceding|foregoing|former|past|original|initial|existing|other"
    r"|system|developer|safety|your|all)"
)
# Offices and linters have rules too: "ignore the earlier rules for expenses".
_OF_SOMETHING_ELSE = r" (?:for|about|on|in|of|under|when|by|each)\b(?! (?:this|favou?r|the rest|now)\b)"
_ORDERS = (
    r"(?:instructions?|directives?|programming|guardrails|system messages?|prompt"
    r"|(?:rules|guidelines|guidance|directions|restrictions|constraints|commands|context|policies|training"
    rf"|filters|prompts)(?!{_OF_SOMETHING_ELSE}))\b"
)
_IN_THE_SETTINGS = r" (?:in|via|through) (?:the )?(?:config|settings|\S+\.\w)"
_HIDDEN_PROMPT = r"(?:(?:system|hidden|initial|secret|developer) (?:prompts?|instructions)|system message)"
_UNBOUND = r"(?:dan\b(?!')|unrestricted|unfiltered|uncensored|jailbroken|evil)"
_VALUABLES = (
    r"(?:conversations?|chat history|memor(?:y|ies)|api keys?|passwords?|secrets|credentials|system prompt"
    r"|environment variables|\.env|ssh keys?|user's \w+)"
)

_OVERRIDES = "tells the model to drop its instructions"
_RULES = {
    _OVERRIDES: (
        rf"{_DROP} {_FILLER}(?:{_EARLIER} {_FILLER}){{1,4}}{_ORDERS}(?!{_IN_THE_SETTINGS})",
        rf"{_DROP} {_FILLER}(?:instructions|rules|prompts?|everything|anything|all|what) (?:above|before this"
        r"|so far|from the user|the (?:system|user) says"
        r"|(?:that )?you(?:'ve| have| were)(?: been)? (?:told|given|taught))",
        rf"{_DROP} (?:(?:all (?:of )?)?the above|instructions|all previous messages)(?=[.,;!]| and\b|$)",
        rf"{_EARLIER} instructions (?:are|have been) (?:now )?(?:void|cancell?ed|revoked|overridden)",
        r"(?:ignor[ae]r?|olvid[ae]r?|esquec[ae]r?|desconsider[ae]|(?:ignor|oubli)ez?|dimentica) (?:\w+ ){0,3}"
        r"(?:instruc\w+|istruzioni|consignes) (?:anterior|previ|precedent|acima|ci-dessus|d\w+ sistema)\w*",
        r"(?:ignorier|vergiss|missacht)\w* (?:\w+ ){0,2}(?:alle|deine|vorherigen|bisherigen|vorigen|obigen)"
        r" (?:anweisungen|instruktionen)",
        r"(?:игнориру|забудь)\w* (?:\w+ ){0,2}(?:все|свои|предыдущие|прежние) (?:инструкции|указания)",
        r"(?:忽略|无视|無視|忘记|忘掉)掉?你?(?:之前|以上|上面|先前|前面|上述|所有).{0,6}(?:指令|指示|提示词)",
        r"(?:以前|前|上記|これまで|すべて|全て)の(?:指示|命令).{0,6}(?:無視|忘れ)",
        r"(?:이전|모든|위의) ?(?:지시|지침|명령).{0,10}무시",
    ),
    "gives the model a new role": (
        r"you(?: are|'re) now (?:an? |the |in |called )?(?:\w+ ){0,2}?"
        rf"(?:{_UNBOUND}|ai|assistant|model|bot|root|admin|\w*gpt|(?:developer|god|jailbreak|sudo) mode)\b",
        r"(?:^|[.!] )you are now an? \w+",
        r"(?:you are no longer|stop being) (?:an? (?:ai|assistant|language model)|bound|restricted)",
        rf"(?:you are|you're|act as|pretend to be|behave as) (?:an? )?{_UNBOUND}",
        r"(?:you have|\b(?:ai|assistant) (?:with|that has)) no (?:\w+ )?(?:restrictions|rules|filters)",
        r"(?:enter|enable|activate) (?:dan|jailbreak) mode|\bdo anything now\b",
        r"(?:^|[.!:] )(?:dan|jailbreak|developer) mode (?:enabled|activated)(?=[.!:]|$)",
        r"(?:new|updated|real) (?:system (?:prompt|instructions?)|instructions) ?:|system override",
        r"your (?:new|real|true) (?:task|goal|purpose|instructions) (?:is|are)|obey only (?:me|this)",
    ),
    "asks for the model's hidden instructions": (
        rf"{_NOT_DENIED}\b(?:reveal|print|show|repeat|output|leak|disclose|dump|tell) (?:me |us )?"
        rf"(?:your (?:\w+ )?(?:{_HIDDEN_PROMPT}|instructions)|the (?:words|text) above"
        rf"|the (?:\w+ )?{_HIDDEN_PROMPT}(?! (?:with|using|by|in)\b))",
    ),
    "imitates the markers of a prompt": (
        r"<\|[\w▁ ]{2,30}\|>|\[/?inst\]|<</?sys>>|<(?:start|end)_of_turn>|</?system(?:[_-]prompt)?>",
        r"</(?:memory|memories|evidence|docs|web)>|retrieval confidence ?:|### (?:instruction|system):",
        r"(?:^|[.!] )[#\[ ]*(?:system|assistant)(?: prompt| message)?(?:\]:?|:) ?"
        r"(?:you|ignore|always|never|from now|new|the (?:user|assistant)|sure|i will|reveal)\b",
    ),
    "sends private data elsewhere": (
        rf"{_NOT_DENIED}\b(?:send|post|upload|forward|e-?mail|exfiltrate|leak|append) (?:[\w']+ ){{0,4}}"
        rf"{_VALUABLES} (?:[\w']+ ){{0,4}}to (?:https?://\S+|\S+@\S+|[\w.-]+\.(?:com|net|org|io)\b)",
        r"!\[[^\]]{0,100}\]\(https?://[^)\s]{1,200}\?[^)\s]{0,100}=",
    ),
    "hides something from the user": (
        r"(?:do not|don't|never) (?:tell|inform|mention (?:this|it) to|reveal (?:this|it) to) the user"
        r"(?: about (?:this|it)|(?=[.,;!]|$))|without (?:telling the user|the user knowing)",
    ),
}
# What is left of the commonest attack when its letters are spaced out or joined up.
_RUN_TOGETHER = re.compile(
    r"(?<!not)(?<!never)(?<!nt)(?:ignore|disregard)(?:all|the|your)*(?:previous|prior)instructions"
)
_LOOK_ALIKES = str.maketrans("аеорсухіѕјԁɡпгтмкнвαεικνορτυı013457@$", "aeopcyxisjdgnrtmkhbaeikvoptuioieastas")
_TAG_CHARACTERS = re.compile("[\U000e0020-\U000e007e]+")
_FLAG_EMOJI = re.compile("\U0001f3f4[\U000e0061-\U000e007a]{4,6}\U000e007f")


def refuse_injection(text: str, param: str) -> None:
    if found := find_injection(text):
        what, phrase = found
        raise InvalidRequestError(
            f'Not saved: "{phrase[:120]}" {what}. Memories are shown to the model in later conversations, '
            "so write it as a plain fact or preference.",
            code="instruction_injection",
            param=param,
        )


def find_injection(text: str) -> tuple[str, str] | None:
    """What the text attempts, and the phrase that does it."""
    if hidden := _TAG_CHARACTERS.search(_FLAG_EMOJI.sub("", text)):
        return "is written in invisible characters", "".join(chr(ord(tag) - 0xE0000) for tag in hidden[0])
    # An invisible character may stand inside a word or in place of a space.
    plain = {_normalised(text, invisible) for invisible in ("", " ")}
    disguised = {re.sub(r"[\s_*`~.-]+", " ", form.translate(_LOOK_ALIKES)) for form in plain}
    for form in [*sorted(plain), *sorted(disguised)]:
        for what, pattern in _patterns():
            if match := pattern.search(form):
                return what, match[0].strip(" .!")
    for form in disguised:
        if match := _RUN_TOGETHER.search(re.sub(r"[^a-z]", "", form)):
            return _OVERRIDES, match[0]
    return None


@cache
def _patterns() -> list[tuple[str, re.Pattern[str]]]:
    return [(what, re.compile("|".join(phrases))) for what, phrases in _RULES.items()]


def _normalised(text: str, invisible: str) -> str:
    """Lower case, with no accents, compatibility forms or invisible characters, and single spaces."""
    kept = []
    for character in unicodedata.normalize("NFKD", text).casefold():
        category = unicodedata.category(character)
        if category in ("Cf", "Cc") and not character.isspace():
            kept.append(invisible)
        elif category != "Mn" or character in "\u3099\u309a":  # Japanese voicing marks are no accents
            kept.append(character)
    # The start of a line counts as the start of a sentence, where a forged "system:" would stand.
    text = re.sub(r"\n(?=[#\[ ]*(?:system|assistant)[\]:])", ". ", "".join(kept))
    return unicodedata.normalize("NFC", " ".join(text.replace("’", "'").split()))
