"""Does ten times the text cost ten times as much? Prints each step's worst ratio of CPU time.

python benchmarks/growth.py [CHARACTERS]
"""

import sys
import time

from agent_smith.agent.check.answer_check import check_answer
from agent_smith.agent.prompt.wording import defuse
from agent_smith.conversations.titles import title_for
from agent_smith.knowledge.chunking import split
from agent_smith.messages import Message, Source, Text
from agent_smith.question.reading import read_question
from agent_smith.text.terms import terms
from agent_smith.websearch.query import web_query

# A start, and what is repeated after it: each opens something that a pattern then tries to close.
SHAPES = [
    ("", "The barn owl has 12 eggs in May. "),
    *(
        ("", unit)
        for unit in ("a", "A", "1", "1,", "a.", "a_", "a-", "Aa ", "!", "`", "$", "\\(", "<", "[", "[a](")
    ),
    *(("", unit) for unit in ("*", '"', "“", "猫", "a\n", "# a\n", "|a", "http://", "<!--", "```\n", "[1]")),
    *((start, unit) for start in ("a", "<", "a.") for unit in (" ", "\n")),
    ("|a|b|\n|-|-|\n", "|1|2|\n"),
]
QUESTION = "How many eggs has a barn owl?"


def passage(text):
    return Source("docs", "1", "owls.md", "Owls", text, number=1)


OWLS = [passage("The barn owl has 5 eggs in April.")]
STEPS = {
    "fence untrusted text": defuse,
    "cut into passages": split,
    "keyword terms": terms,
    "title": lambda text: title_for([Text(text)]),
    "web query": lambda text: web_query(read_question(text).typed),
    "read a question": lambda text: read_question(text, [Message.of("user", text)]),
    "check a long answer": lambda text: check_answer(text, OWLS, QUESTION),
    "check against a long question": lambda text: check_answer("It has 7 eggs.", OWLS, text),
    "check against a long source": lambda text: check_answer("It has 7 eggs.", [passage(text)], QUESTION),
}


def cost(step, shape, characters):
    start, unit = shape
    text = start + unit * (characters // len(unit)) + "x?"
    began = time.process_time()
    step(text)
    return time.process_time() - began


def main(characters):
    for name, step in STEPS.items():
        step(QUESTION)  # imports
        costs = [(cost(step, s, characters // 10), cost(step, s, characters), s) for s in SHAPES]
        # A ratio of two times that are both tiny is noise.
        rows = sorted(((large / max(small, 0.0003), large, s) for small, large, s in costs), reverse=True)
        worst = [row for row in rows if row[0] > 25] or rows[:1]
        shown = ", ".join(f"{ratio:.0f}x ({large * 1e3:.0f} ms) on {s}" for ratio, large, s in worst)
        print(f"{name:32}{shown}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
