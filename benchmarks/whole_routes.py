"""How often an ordinary question is taken for one about a whole document, a part of one, or a name in code.

python benchmarks/whole_routes.py PATH... [--attach FILE]

Every turn of `dialogues/` is planned, with the paths in collections and the file attached to the first turn.
None of them asks for a summary, a page or a place in code, so each such route counts as a mistake.
"""

import argparse
import json
import statistics
import tempfile
import time
from collections import Counter
from pathlib import Path

from agent_smith import AgentSmith, Message
from agent_smith.agent.events import TurnRequest
from agent_smith.agent.record import TurnRecord
from agent_smith.messages import Attachment, Text
from agent_smith.question.about_code import about_code
from agent_smith.question.about_files import about_files
from agent_smith.question.list_items import item_meant
from agent_smith.readers.formats import has_known_suffix
from agent_smith.readers.languages import language_of

SETTINGS = {"web": {"enabled": False}, "knowledge": {"shipped": False}}


def dialogues():
    for file in sorted(Path(__file__).with_name("dialogues").rglob("*.json")):
        for dialogue in json.loads(file.read_text("utf-8")):
            yield [turn["ask"] for turn in dialogue]


def route(plan):
    stretches = [source for source in plan.layout.grounding.sources if "@" in source.id]
    if not stretches:
        return "search"
    if all(language_of(source.source) for source in stretches):
        return "code, in place of the model" if plan.reply else "code, beside the search"
    whole = len(stretches) > 6 and all(source.heading.endswith("key sentences") for source in stretches)
    return "whole document" if whole else "part of a document"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*")
    parser.add_argument("--attach", type=Path)
    parser.add_argument("--data-dir", help="keeps the index for another run")
    args = parser.parse_args()
    routes, shares = Counter(), []
    with (
        tempfile.TemporaryDirectory() as scratch,
        AgentSmith(data_dir=args.data_dir or scratch, settings=SETTINGS) as smith,
    ):
        library, files = smith._app.library, []
        for number, path in enumerate(args.paths):
            smith.ingest(f"files-{number}", path)
        if args.attach:
            document = library.reader.read(args.attach)
            files = [Attachment(args.attach.name, document.text, document.page_starts)]
        for turns in dialogues():
            history = (
                [Message("user", (*files, Text("Hello"))), Message.of("assistant", "Hello.")] if files else []
            )
            for text in turns:
                request = TurnRequest((*history, Message.of("user", text)), "builtin/quote", web_search=False)
                record, start = TurnRecord(), time.perf_counter()
                plan = smith._wait(smith._app.agent.planner.plan(request, record))
                whole = time.perf_counter() - start
                question, start = library.read_question(text, history), time.perf_counter()
                about_files(question), about_code(question, has_known_suffix), item_meant(text, history)
                shares.append((time.perf_counter() - start + record.seconds["code"], whole))
                routes[taken := route(plan)] += 1
                if taken != "search":
                    print(f"{taken}: {text}")
                answer = Message("assistant", (Text("Yes."),), plan.layout.grounding.sources)
                history += [Message.of("user", text), answer]
    for name, count in routes.most_common():
        print(f"{name}: {count} of {routes.total()}")
    added, whole = (statistics.median(column) * 1000 for column in zip(*shares, strict=True))
    print(f"Deciding takes {added:.2f} ms of the {whole:.0f} ms before the model is asked (medians)")


if __name__ == "__main__":
    main()
