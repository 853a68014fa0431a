"""The questions that search is fitted on, each with its collection and a test of a passage."""

import json
import random
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from conversation_bench import holds
from retrieval_sets import read_lines, write_set

from agent_smith.messages import Message

BENCHMARKS = Path(__file__).parent.parent
SHIPPED = "shipped"  # in place of a collection's name: all the shipped corpora
EVERYDAY = json.loads((BENCHMARKS / "unrelated_questions.json").read_text("utf-8"))
TASKS = ("Draft an email that tells my team how to {}", "Write a short guide on how to {}")


@dataclass
class Example:
    group: str  # each group counts the same, however many questions it has
    collection: str
    text: str
    history: list = field(default_factory=list)
    answers: Callable | None = None  # says whether a source does; None if the collection has no answer
    related: bool | None = True  # None where either is right
    ranks: bool = True  # whether it says anything about the order of passages
    also: Callable | None = None  # for a question of two parts, whether a source answers the second


def gather(data, scratch):
    """The examples, and the folder of each collection that they need."""
    examples, folders = [], {}
    for folder in sorted(data.glob("manuals/*")):
        collection = f"{folder.name}-manual"  # plain "laravel" would take a shipped corpus's place
        folders[collection] = folder
        examples += _dialogues(folder.name, collection, BENCHMARKS / f"dialogues/{folder.name}.json")
    sets = {}
    for folder in sorted(data.glob("retrieval/*")):
        folders[folder.name] = scratch / folder.name
        sets[folder.name] = write_set(folder, folders[folder.name])
    examples += _sets(data, sets)
    examples += _parts(data / "retrieval/xquad-en", sets, scratch, folders)
    return [*examples, *_two_parts(examples), *_shipped(examples), *_unrelated(examples)], folders


def _dialogues(group, collection, file):
    """In every second dialogue the earlier answers are right, and in the others they say nothing."""
    for number, dialogue in enumerate(json.loads(file.read_text("utf-8"))):
        history = []
        for at, turn in enumerate(dialogue):
            expect = turn["expect"]
            answers = lambda source, expect=expect: holds(source.text, expect)  # noqa: E731
            yield Example(group, collection, turn["ask"], list(history), answers)
            if at % 4 == 0 and len(expect) > 6 and " " not in expect:
                asked = ("{}", "what does {} mean", "Tell me about {}")[at // 4 % 3].format(expect)
                yield Example("names alone", collection, asked, [], answers, ranks=False)
            if not at and (task := turn["ask"].removeprefix("How do I ")) != turn["ask"]:
                asked = TASKS[number % len(TASKS)].format(task.rstrip("?"))
                yield Example("writing from documents", collection, asked, [], answers, ranks=False)
            reply = f"Use {expect}." if number % 2 else "I see."
            history += [Message.of("user", turn["ask"]), Message.of("assistant", reply)]


def _example(group, collection, query, answer=""):
    history = [Message.of(turn["role"], turn["content"]) for turn in query.history]

    def answers(source):
        return source.source in query.sources and (not answer or holds(source.text, answer))

    return Example(group, collection, query.text, history, answers)


def _sets(data, sets):
    for name in ("aws-docs", "mtrag"):
        yield from (_example(name, name, query) for query in sets.get(name, ()))
    if "aws-docs" in sets:
        yield from _dialogues("aws-docs", "aws-docs", BENCHMARKS / "dialogues/aws.json")
    for query in read_lines(data / "retrieval/mtrag/unanswerable.jsonl"):
        history = [Message.of(turn["role"], turn["content"]) for turn in query["history"]]
        yield Example("unanswerable", "mtrag", query["text"], history, related=None)
    # Odd places only: the exam of other languages takes every 24th question.
    english, chinese = sets["xquad-en"], sets["xquad-zh"]
    for at in range(1, len(english), 6):
        yield _example("xquad-en", "xquad-en", english[at], english[at].answer)
        yield _example("xquad-zh", "xquad-zh", chinese[at], chinese[at].answer)
    for at in range(3, len(english), 10):
        yield _example("across languages", "xquad-en", chinese[at], english[at].answer)
        yield _example("across languages", "xquad-zh", english[at], chinese[at].answer)


def _parts(folder, sets, scratch, folders):
    """Collections of a few paragraphs, and one of every second, which lacks half of the answers."""
    parts = {
        f"few-{start}": slice(start, None, step) for start, step in enumerate((240, 120, 80, 60, 40, 24) * 3)
    }
    for name, keep in {"half": slice(0, None, 2), **parts}.items():
        folders[name] = scratch / name
        queries = write_set(folder, folders[name], keep)
        for at, query in enumerate(queries):
            if name == "half" and at % 8 == 5 and not query.sources:
                yield Example("unanswerable", name, query.text, related=None)
            elif (
                name != "half" and not query.sources and any(one.sources for one in queries[at - 2 : at + 3])
            ):
                yield Example(
                    "unanswerable", name, query.text, related=None
                )  # about the paragraph beside one
            elif name != "half" and query.sources and at % 4 == 1:
                yield _example("few paragraphs", name, query, query.answer)
                query.text = sets["xquad-zh"][at].text
                yield _example("across languages", name, query, query.answer)


def _two_parts(examples):
    """Two questions joined into one, whose evidence must answer both."""
    for group in ("laravel", "xquad-en"):
        alone = [one for one in examples if one.group == group and not one.history]
        for first, second in list(zip(alone[::2], alone[1::2], strict=False))[:60]:
            text = f"{first.text.rstrip('? ')}, and {second.text[0].lower()}{second.text[1:]}"
            yield replace(first, group="two parts", text=text, ranks=False, also=second.answers)


def _shipped(examples):
    """The shipped corpora answer their own questions, some about Laravel, and none about other tools."""
    history = []
    for file in sorted(BENCHMARKS.parent.glob("tests/corpora/questions/*.json")):
        for at, one in enumerate(json.loads(file.read_text("utf-8"))["questions"]):
            answers = lambda source, one=one: source.heading.endswith(one["heading"])  # noqa: E731
            yield Example(SHIPPED, SHIPPED, one["ask"], history * (at % 2), answers)
            history = [Message.of("user", one["ask"]), Message.of("assistant", "I see.")]
    for one in examples:
        if one.group == "laravel" and any(
            "Laravel" in text for text in (one.text, *(m.text for m in one.history))
        ):
            yield replace(one, group="shipped Laravel", collection=SHIPPED, ranks=False)
        elif one.group in ("pytest", "npm", "cargo", "uv", "bash", "debian-faq"):
            yield Example("other tools", SHIPPED, one.text, one.history, related=False)
    for text in EVERYDAY["about a project"]:
        yield Example("about a project", SHIPPED, text, related=False)


def _unrelated(examples):
    """Everyday questions and small talk, at the start of a conversation and in the middle of one."""
    chance = random.Random(0)
    groups = {}
    for one in examples:
        if one.answers:
            groups.setdefault(one.group, []).append(one)
    for kind in ("questions", "talk"):
        for text in EVERYDAY[kind]:
            yield Example(f"everyday {kind}", SHIPPED, text, related=False)
            for group in ["few paragraphs", *chance.sample(sorted(groups.keys() - {"mtrag"}), 3)]:
                one = chance.choice(groups[group])
                history = [Message.of("user", one.text), Message.of("assistant", "I see.")]
                yield Example(
                    f"everyday {kind}", one.collection, text, history * chance.randrange(2), related=False
                )
