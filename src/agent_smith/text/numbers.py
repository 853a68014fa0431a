"""Numbers in English words, and the words that multiply a figure. The patterns are for lower case."""

import re

_ONES = "one two three four five six seven eight nine"
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINAL_ONES = "first second third fourth fifth sixth seventh eighth ninth"
_ORDINAL_TEENS = (
    "tenth eleventh twelfth thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth"
)
_ORDINAL_TENS = _TENS.replace("ty", "tieth")
_VALUES = {
    word: step * number
    for words, first, step in (
        (f"zero {_ONES} {_TEENS}", 0, 1),
        (f"{_ORDINAL_ONES} {_ORDINAL_TEENS}", 1, 1),
        (_TENS, 2, 10),
        (_ORDINAL_TENS, 2, 10),
    )
    for number, word in enumerate(words.split(), first)
}
SCALES = {"dozen": 12} | {
    word: 10**power
    for power, words in {
        2: "hundred hundert",
        3: "thousand tausend mil mille mila duizend тыс тысяч тысячи",
        4: "万",
        5: "lakh lakhs",
        6: "million millions millionen mio millon millón millones milione milioni milhoes milhões"
        " miljoen млн",
        7: "crore crores",
        8: "亿",
        9: "billion bn milliard milliards milliarde milliarden mrd miliardi miljard млрд",
        12: "trillion",
    }.items()
    for word in words.split()
}


def any_of(words: str) -> str:
    """A pattern for one of the words, which spaces part."""
    return f"(?:{'|'.join(words.split())})"


# Up to 99.
CARDINAL = rf"(?>{any_of(_TENS)}(?:[- ]{any_of(_ONES)}\b)?\b|{any_of(f'zero {_TEENS} {_ONES}')}\b)"
ORDINAL = (
    rf"(?:(?:{any_of(_TENS)}[- ])?{any_of(_ORDINAL_ONES)}|{any_of(f'{_ORDINAL_TEENS} {_ORDINAL_TENS}')}"
    r"|\d{1,4}(?:st|nd|rd|th))"
)
SCALE = rf"{any_of(' '.join(SCALES))}(?![a-zа-я])"
# Of any size. In "between two hundred and three hundred", there are two.
AMOUNT = rf"(?:{CARDINAL}|a(?= {SCALE}))(?: {SCALE}(?: {CARDINAL}| and {CARDINAL}(?! {SCALE}))?){{0,6}}"


def value_of(written: str) -> int:
    """Of digits, or of what one of the patterns matches."""
    if digits := re.match(r"\d+", written):
        return int(digits[0])
    total = group = 0
    for word in re.findall(r"\w+", written.lower()):
        if word not in SCALES:
            group += _VALUES.get(word, word == "a")
        elif SCALES[word] < 1000:
            group *= SCALES[word]
        else:
            total, group = total + group * SCALES[word], 0
    return total + group
