"""A source of evidence is a step: it is shown, may ask the model, can be stopped, and is in the receipt."""

import asyncio
import threading

from agent_smith.agent.evidence.base import Evidence, EvidenceSource
from agent_smith.messages import Source
from tests.support.page_client import Chat


class Glossary(EvidenceSource):
    name, doing = "glossary", "Looking it up"

    def __init__(self, hangs=False):
        self.hangs, self.cancelled = hangs, threading.Event()

    def applies(self, inquiry):
        return True

    async def gather(self, inquiry, step, found):
        step.report("Asking for a definition")
        try:
            await (asyncio.Event().wait() if self.hangs else asyncio.sleep(0))
        except asyncio.CancelledError:
            self.cancelled.set()
            raise
        definition = await step.ask_model(f"Define: {inquiry.question.text}")
        return Evidence([Source("docs", "1", "glossary", "", definition)], confidence="medium")


def serving(serve, source):
    server = serve()
    server.app.agent.planner.sources.append(source)
    return server


def test_a_step_asks_the_model_and_is_shown_and_timed(serve, ollama):
    ollama.script("A quoin is a corner stone.", "The answer.")
    chat = Chat(serving(serve, Glossary()))
    answer = chat.ask("What is a quoin?")["id"]
    assert "corner stone" in ollama.last_question
    assert "glossary" in chat.ok("GET", f"/messages/{answer}/receipt")["seconds"]
    assert ": Asking for a definition\n" in chat.server.chat("What is a quoin?", stream=True).text


def test_stop_ends_the_step(serve, ollama):
    glossary = Glossary(hangs=True)
    chat = Chat(serving(serve, glossary))
    answer = chat.send("What is a quoin?")
    with chat.following(answer) as events:
        assert any(event.get("doing") == "Asking for a definition" for event in events)
    assert chat.ok("POST", f"/messages/{answer}/stop")["status"] == "stopped"
    assert glossary.cancelled.wait(30)
    assert ollama.chats == []
