"""Word's equations, as LaTeX."""

from xml.etree.ElementTree import Element

from agent_smith.readers.docx_numbering import setting

# Each construct's parts, by their tags.
_FORMS = {
    "f": r"\frac{{{num}}}{{{den}}}",
    "sSup": "{e}^{{{sup}}}",
    "sSub": "{e}_{{{sub}}}",
    "sSubSup": "{e}_{{{sub}}}^{{{sup}}}",
    "sPre": "{{}}_{{{sub}}}^{{{sup}}}{e}",
    "rad": r"\sqrt[{deg}]{{{e}}}",
    "nary": "{sign}_{{{sub}}}^{{{sup}}} {e}",
    "func": "{fName} {e}",
    "limLow": "{e}_{{{lim}}}",
    "limUpp": "{e}^{{{lim}}}",
    "bar": r"\overline{{{e}}}",
    "acc": "{e}{accent}",
}
_PARTS = ("num", "den", "e", "sub", "sup", "deg", "fName", "lim")
_ESCAPED = str.maketrans({sign: f"\\{sign}" for sign in "{}%$#_"} | {"\u2061": " "})


def equation(element: Element) -> str:
    text = _latex(element).replace(r"\sqrt[]", r"\sqrt").replace("_{}", "").replace("^{}", "").strip()
    return f"${text}$" if text else ""


def _latex(element: Element) -> str:
    tag = element.tag
    if tag == "t":
        return (element.text or "").translate(_ESCAPED)
    if tag == "del" or tag.endswith("Pr"):
        return ""
    if tag in _FORMS:
        parts = {name: "".join(map(_latex, element.findall(name))) for name in _PARTS}
        if setting(element, "fPr/type") == "noBar":
            return rf"{{{parts['num']} \atop {parts['den']}}}"
        if tag.startswith("sS") and len(parts["e"]) > 1:
            parts["e"] = f"{{{parts['e']}}}"
        sign, accent = setting(element, "naryPr/chr", "∫"), setting(element, "accPr/chr", "\u0302")
        return _FORMS[tag].format(sign=sign, accent=accent, **parts)
    inner = [_latex(child) for child in element if not child.tag.endswith("Pr")]
    if tag == "d":
        start, between, end = (
            setting(element, f"dPr/{name}Chr", usual).translate(_ESCAPED)
            for name, usual in (("beg", "("), ("sep", "|"), ("end", ")"))
        )
        return start + between.join(inner) + end
    if tag in ("m", "eqArr"):
        return r"\begin{matrix}" + r" \\ ".join(inner) + r"\end{matrix}"
    return (" & " if tag == "mr" else "").join(inner)
