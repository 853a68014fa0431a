"""Word's automatic numbers ("3.2", "(b)"). People cite them, but a file holds only their rules."""

import re
from collections import defaultdict
from dataclasses import dataclass
from xml.etree.ElementTree import Element

_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}


def setting(element: Element, path: str, default: str = "") -> str:
    found = element.find(path)
    return default if found is None else found.get("val", default)


@dataclass(frozen=True, slots=True)
class _Level:
    style: str = "bullet"
    pattern: str = ""
    start: int = 1


class Numbering:
    def __init__(self, definitions: Element) -> None:
        self._levels = {
            (scheme.get("abstractNumId", ""), int(level.get("ilvl", 0))): _Level(
                setting(level, ".//numFmt", "decimal"),
                setting(level, "lvlText"),
                int(setting(level, "start", "1")),
            )
            for scheme in definitions.iter("abstractNum")
            for level in scheme.iter("lvl")
        }
        lists = {item.get("numId"): item for item in definitions.iter("num")}
        self._schemes = {list_id: setting(item, "abstractNumId") for list_id, item in lists.items()}
        self._restarts = {
            (list_id, int(override.get("ilvl", 0))): int(start)
            for list_id, item in lists.items()
            for override in item.iter("lvlOverride")
            if (start := setting(override, "startOverride"))
        }
        self._counts: defaultdict[str, dict[int, int]] = defaultdict(dict)

    def next_marker(self, list_id: str, depth: int) -> str:
        """Counts one more item. Gives "-" for a bullet, and "" for a paragraph in no list."""
        if list_id not in self._schemes:
            return ""
        scheme = self._schemes[list_id]
        level = self._level(scheme, depth)
        counts = self._counts[scheme]
        counts[depth] = self._restarts.pop((list_id, depth), counts.get(depth, level.start - 1) + 1)
        for deeper in [other for other in counts if other > depth]:
            del counts[deeper]
        if level.style == "bullet":
            return "-"

        def number(placeholder: re.Match[str]) -> str:
            at = int(placeholder[1]) - 1
            return _spell(counts.get(at, self._level(scheme, at).start), self._level(scheme, at).style)

        return re.sub(r"%(\d)", number, level.pattern)

    def _level(self, scheme: str, depth: int) -> _Level:
        return self._levels.get((scheme, depth), _Level())


def _spell(number: int, style: str) -> str:
    if style == "none":
        return ""
    if not 0 < number < 4000 or not style.endswith(("Letter", "Roman")):
        return str(number)
    if style.endswith("Letter"):
        text = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    else:
        text = ""
        for letters, value in _ROMAN.items():
            times, number = divmod(number, value)
            text += letters * times
    return text.upper() if style.startswith("upper") else text
