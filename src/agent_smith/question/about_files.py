"""What a question says of the files that it is about: their kind, the parts that it wants, and its topic."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import PurePosixPath

from agent_smith.question.file_kinds import FILE_KINDS, FileKind
from agent_smith.question.file_names import name_terms
from agent_smith.question.places import ORDINAL, Pointer, pointers, position, usual_parts
from agent_smith.question.reading import Question
from agent_smith.text.terms import terms

_ANY_FILE = (
    "files?|documents?|docs?|attachments?|attached|papers?|reports?|manuals?|articles?|books?|texts?"
    "|dokuments?|datei(?:en)?|documentos?|archivos?|fichiers?|документ\\w*|файл\\w*"
)
_WHICH = r"(?:the|this|that|these|those|both|my|attached|two|all|d(?:as|er|ie|em|en)|el|la|le|il)"
# They say what to do with a text, and not what in it is wanted.
_INSTRUCTIONS = """
    summarise summarize summary sum up overview outline recap main key points findings takeaways compare
    comparison contrast differ difference different between versus vs similar similarities common same
    changed changes version versions old new both two three four five ten each other all whole entire full
    say says said tell show give read quote print write written explain describe list rewrite cover
    contain contains content mention discuss happen mean see look get make want need like let know now
    next long detail detailed section sections chapter chapters part one again exactly verbatim ok thanks
    fasse zusammen zusammenfassung vergleiche unterschied unterschiede zwischen steht auf von und der die
    das im resume resumen compara diferencias entre dice qué que hay en el la de del y les et du un une qu
    est ce dit
    总结 总结一下 概括 比较 要約 要約して
"""
# These say what form the answer is to have.
_FORMS = """
    tldr tl dr gist brief briefly short shortly simple simply plain terms words word bullet bullets
    sentence sentences paragraph paragraphs translate english french german spanish italian portuguese
    chinese japanese russian
"""
_SEVERAL = re.compile(
    r"(?i)\b(?:both|beide|ambos|each (?:file|document|pdf)"
    r"|(?:these|those|all|all the|the|two) (?:files|documents|pdfs|attachments)"
    r"|(?:summari[sz]e|compare) (?:them|these))\b"
)
_SUMMARISE = re.compile(r"(?i)(?:(?:please|now|can you|could you),? )*summari[sz]e\b")
_COMPARE = re.compile(r"(?i)^compare\b|\bdifferences? between\b|\bwhat(?:'s| has| was)? changed\b")
_QUOTES = re.compile(r"(?i)\bthe(?: \w+){1,4} says?\W*$")
_ABOUT = re.compile(r"(?i)\b(?:about|on|regarding|concerning|über|sobre|sur) +(\S.*)")


@dataclass(frozen=True, slots=True)
class FileQuestion:
    question: Question
    pointers: list[Pointer]
    usual_parts: dict[str, str]  # such as the conclusion: each with the words that asked for it
    kinds: list[FileKind]  # that it speaks of, as in "the PDF"
    says_file: bool  # by its kind, or as "the document"
    ordinals: list[int]  # "the second file"
    rest: str  # without any of these

    @property
    def wants_summary(self) -> bool:
        question = self.question
        of_a_file = self.says_file or question.files or "overview" in question.words or not self.topic()
        by_kind = question.wants == "summary" or (question.wants == "overview" and of_a_file)
        return bool(by_kind or _SUMMARISE.match(question.typed))

    @property
    def compares(self) -> bool:
        return self.question.wants == "comparison" or bool(_COMPARE.search(self.question.typed))

    @property
    def wants_part(self) -> bool:
        return bool(self.pointers or self.usual_parts)

    @property
    def asks_for_a_form(self) -> bool:
        """As "in three bullets" does."""
        return not set(terms(self.rest)).isdisjoint(terms(_FORMS))

    @property
    def says_several(self) -> bool:
        return bool(_SEVERAL.search(self.question.typed))

    @property
    def quotes_a_part(self) -> bool:
        """As "What does the warranty say?" may, which names a heading."""
        return bool(_QUOTES.search(self.rest))

    @property
    def is_nested(self) -> bool:
        """As in "the first paragraph of chapter 3"."""
        return any(
            re.search(rf"{re.escape(one.written)} (?:of|on|in) ", self.question.typed)
            for one in self.pointers
        )

    def is_of_kind(self, name: str) -> bool:
        return any(kind.has(name) for kind in self.kinds)

    def topic(self, names: Iterable[str] = ()) -> set[str]:
        """The terms that are left when the files' names and the instructions are taken out."""
        return _topic(self.rest, names)

    def is_narrowed(self, names: Iterable[str]) -> bool:
        """As in "summarise what it says about fees", but not in "summarise it for a child"."""
        about = _ABOUT.search(self.rest)
        return bool(about and _topic(about[1], names))


def about_files(question: Question) -> FileQuestion:
    text = question.typed
    found, parts = pointers(text), usual_parts(text)
    # In "How do I show a message on the next page?", that is not a page of a file.
    found = [one for one in found if not (one.step and _topic(text.replace(one.written, " "), ()))]
    if _SUMMARISE.match(text) or found:  # "Summarise the chapters" wants more than their headings
        parts.pop("headings", None)
    for written in (*(pointer.written for pointer in found), *parts.values()):
        text = text.replace(written, " ")
    kinds = {
        words: kind
        for kind in FILE_KINDS
        for words in filter(None, (kind.words, kind.loose_words))
        if re.search(rf"(?i)\b{_WHICH} (?:{ORDINAL} )?(?:{words})\b(?!\.\w)", text)
    }
    noun = rf"(?<![\w./-])(?:{'|'.join([*kinds, _ANY_FILE])})\b(?![.-]\w)"
    return FileQuestion(
        question,
        found,
        parts,
        list(kinds.values()),
        bool(kinds or re.search(rf"(?i)\b{_WHICH} (?:\w+ )?{noun}", text)),
        [position(word) for word in re.findall(rf"(?i)\b({ORDINAL}) {noun}", text)],
        re.sub(rf"(?i)(?:\b{ORDINAL} )?{noun}", " ", text),
    )


def _topic(text: str, names: Iterable[str]) -> set[str]:
    own = set[str]()
    for name in names:
        path = PurePosixPath(name)
        text = re.sub(rf"(?i)(?:[\w./-]*/)?{re.escape(path.name)}", " ", text)
        own.update(name_terms(name), terms(path.stem))
    return {term for term in terms(text) if not (term.isdecimal() and len(term) < 4)} - own - _instructions()


@cache
def _instructions() -> frozenset[str]:
    return frozenset(terms(_INSTRUCTIONS + _FORMS))
