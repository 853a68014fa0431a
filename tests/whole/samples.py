"""Long documents in which each chapter has one thing of its own to say."""

from tests.readers.samples import pdf, text_at

SUBJECTS = "dredging cranes pilots ferries customs lighting security fuel storage rail".split()  # noqa: SIM905
FILLER = "The board met as usual, and the minutes of the last meeting were read and agreed by all. "


def decision(number):
    return f"Decision {number} was to renew the {SUBJECTS[number - 1]} contract."


def report(title="Harbour report", paragraphs=16):
    padding = "\n\n".join([FILLER * 3] * paragraphs)
    chapters = [
        f"## {number} {subject.title()}\n\n{padding}\n\n{decision(number)}\n\n"
        f"### {number}.1 Costs of {subject}\n\nThe budget for {subject} is {number}50 crowns.\n\n{padding}"
        for number, subject in enumerate(SUBJECTS, 1)
    ]
    opening = (
        f"# {title}\n\nThis year the harbour served more ships than ever.\n\nIt was written by Ana Roth."
    )
    return "\n\n".join([opening, *chapters, "## Concluding remarks\n\nThe harbour should grow eastwards."])


def paged(pages=40, word="lantern", lines=14):
    """A PDF whose every page has its own number in a sentence."""
    texts = (
        [f"The {word} on this leaf is number {page}00{page}.", *[FILLER] * lines]
        for page in range(1, pages + 1)
    )
    return pdf(*("".join(text_at(40, 700 - 14 * at, line) for at, line in enumerate(text)) for text in texts))


def attached(name, text):
    return {"type": "attachment", "name": name, "text": text}


def uploaded(server, name, content):
    """As the page attaches a file."""
    read = server.http.post("/api/attachments/upload", files={"file": (name, content)}).json()
    return {"type": "attachment", **{key: read[key] for key in ("name", "text", "page_starts")}}


def said(text):
    return {"type": "text", "text": text}


def sources_of(answer):
    return answer["answer"]["grounding"]["sources"]


def notices_of(answer):
    return " ".join(notice["message"] for notice in answer["answer"]["notices"])
