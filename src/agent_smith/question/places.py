"""The places in a file that a question points at: "page 30", "chapter 2", "the last paragraph"."""

import re
from dataclasses import dataclass

from agent_smith.text import numbers
from agent_smith.text.numbers import CARDINAL, any_of, value_of

# The first word of each is its name here.
_UNITS = {
    "page": "pages? pp?\\.? pg\\.? slides? seiten? folien? p[aá]ginas? pagin[ae]"
    " diapositiv[ae]s? страниц\\w* стр\\.",
    "line": "lines? zeilen? l[ií]neas? lignes?",
    "paragraph": "paragraphs? absatz absätze párrafos? paragraphes? paragrafo parágrafos? абзац\\w*",
    "sentence": "sentences? satz sätze frases? phrases?",
    "chapter": "chapters? ch\\. kapitel cap[ií]tulos? chapitres? capitolo глав[аыеу]",
    "section": "sections? sec\\. § clauses? articles? art\\. parts? abschnitt artikel"
    " teil secci[oó]n раздел\\w*",
    "appendix": "appendix annex annexe anhang anexo apéndice",
}
_WIDE_UNITS = {
    "页": "page",
    "頁": "page",
    "ページ": "page",
    "페이지": "page",
    "段": "paragraph",
    "章": "chapter",
}
_ORDINALS = {  # beside those of text/numbers.py
    1: "opening erste[nrms]? primer[oa]? premi[eè]re? prim[oa] primeir[oa] перв\\w+",
    2: "zweite[nrms]? segund[oa] deuxième second[oa] втор\\w+",
    3: "dritte[nrms]? tercer[oa]? troisième terz[oa] трет\\w+",
    -1: "last final closing letzte[nrms]? [uú]ltim[oa] derni[eè]re? последн\\w+",
}
# Parts that documents have under one name or another.
_USUAL_PARTS = {
    "conclusion": "conclusi(?:ons?|ón|ones|oni)|conclusão|concluding|closing remarks|final thoughts|fazit"
    "|schlussfolgerung(?:en)?|заключени\\w+|结论|結論",
    "introduction": "intro|introdu(?:ction|cción|zione|ção)|einleitung|введени\\w+|引言|はじめに",
    "abstract": "abstract|executive summary|摘要",
    "preface": "preface|foreword|vorwort|prefacio|préface|前言",
    "references": "bibliography|(?:(?<=the )|^)references|literaturverzeichnis|参考文献",
    "table of contents": "table of contents|^contents|inhaltsverzeichnis|目录|目次",
    "headings": r"(?:(?<=the )|(?<=its )|(?<=what )|(?<=which ))(?:chapters|sections|headings)(?! \d)",
    "start": r"(?<=the )(?:beginning|start)(?= of| say|\W*$)",
    "end": r"(?<=the )(?:end|ending)(?= of| say|\W*$)",
}
_USUAL = {
    part: re.compile(rf"(?<![a-z./_-])(?<!\ban )(?:{names})(?![a-z_-]|\.\w)", re.I)
    for part, names in _USUAL_PARTS.items()
}
_HAN = "一二三四五六七八九十"
_MOST = 10_000  # places in one range


NUMBER = rf"(?:\d{{1,6}}|[A-Z])(?:\.\d{{1,3}})+|\d{{1,6}}|[IVXL]{{1,7}}|[A-Z]|[{_HAN}]|(?i:{CARDINAL})"
ORDINAL = rf"(?i:{any_of(' '.join(_ORDINALS.values()))}|{numbers.ORDINAL})"
_UNIT = rf"(?i:{any_of(' '.join(_UNITS.values()))})"
_ONE = rf"(?:{NUMBER})(?![a-zA-Z\d'’])"
_THROUGH = r"\s*[-–—]\s*| (?:to|through|bis|a|à) "
_BY_NUMBER = re.compile(
    rf"(?<![\w./-])({_UNIT})(?: #?|(?=\d))({_ONE}(?:(?:{_THROUGH}|,? (?:and|und|y|et|&) |, ?){_ONE}){{0,20}})"
)
_BY_ORDER = re.compile(rf"\b({ORDINAL})(?: (\d{{1,4}}|{CARDINAL}))? ({_UNIT})(?!\w)")
_WIDE = re.compile(rf"(\d{{1,5}}(?:[-–]\d{{1,5}})?|(?<=第)[{_HAN}]) ?({'|'.join(_WIDE_UNITS)})")
_NEIGHBOUR = re.compile(r"(?i)\b(next|following|previous|preceding) (page|slide)\b")
_DIVISION = re.compile(rf"(?i)\b{any_of(_UNITS['chapter'] + ' ' + _UNITS['section'])}(?!\w)")


@dataclass(frozen=True, slots=True)
class Pointer:
    unit: str
    written: str
    numbers: tuple[str, ...] = ()  # as the file counts: "30", "2.1", "b"
    order: tuple[int, ...] = ()  # or from its start, 1, and from its end, -1
    step: int = 0  # or from the place that the last answer was about


def pointers(text: str) -> list[Pointer]:
    found = [Pointer(unit_of(one[1]), one[0], _numbers(one[2])) for one in _BY_NUMBER.finditer(text)]
    found += [Pointer(_WIDE_UNITS[one[2]], one[0], _numbers(one[1])) for one in _WIDE.finditer(text)]
    for one in _BY_ORDER.finditer(text):
        first, count = position(one[1]), int(number_in(one[2] or "1"))
        order = range(-count, 0) if first < 0 else range(first, first + count)
        found.append(Pointer(unit_of(one[3]), one[0], order=tuple(order)))
    for one in _NEIGHBOUR.finditer(text):
        found.append(Pointer("page", one[0], step=-1 if one[1].lower().startswith("pre") else 1))
    # In "which page I need" and "the section A team wrote", a letter is a word.
    return [one for one in found if one.unit in ("chapter", "section", "appendix") or _is_in_digits(one)]


def usual_parts(text: str) -> dict[str, str]:
    """Each with the words that name it."""
    return {part: found[0] for part, names in _USUAL.items() if (found := names.search(text))}


def is_heading_of(part: str, title: str) -> bool:
    """As "Conclusions and outlook" or "Summary and conclusions" is of the conclusion."""
    return any(_USUAL[part].match(half) for half in re.split(r"(?i) (?:and|&) ", title))


def speaks_of_a_section(text: str) -> bool:
    return bool(_DIVISION.search(text))


def unit_of(word: str) -> str:
    """Empty if it names none."""
    return next((unit for unit, words in _UNITS.items() if re.fullmatch(any_of(words), word, re.I)), "")


def position(ordinal: str) -> int:
    known = (at for at, words in _ORDINALS.items() if re.fullmatch(any_of(words), ordinal, re.I))
    return next(known, None) or value_of(ordinal)


def number_in(written: str) -> str:
    """One spelling for "3", "III" and "three". A single letter but I, V or X stays a letter."""
    if re.fullmatch(CARDINAL, written.lower()):
        return str(value_of(written))
    if written in tuple(_HAN):
        return str(_HAN.index(written) + 1)
    if re.fullmatch("[IVX]|[IVXL]{2,}", written):
        values = [{"I": 1, "V": 5, "X": 10, "L": 50}[letter] for letter in written]
        return str(
            sum(-one if one < after else one for one, after in zip(values, [*values[1:], 0], strict=True))
        )
    return str(int(written)) if written.isdecimal() else written.lower()


def _is_in_digits(pointer: Pointer) -> bool:
    return all(map(str.isdecimal, pointer.numbers)) and not pointer.written.endswith(" I")


def _numbers(written: str) -> tuple[str, ...]:
    found: list[str] = []
    for through, one in re.findall(rf"({_THROUGH})?(?<![a-zA-Z])({_ONE})", written):
        number = number_in(one)
        if through and found and (found[-1] + number).isdecimal():
            found += map(str, range(int(found[-1]) + 1, int(number))[:_MOST])
        found.append(number)
    return tuple(dict.fromkeys(found))
