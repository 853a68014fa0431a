"""Drives a conversation through the routes that the page uses."""

import copy
import json
from contextlib import contextmanager


class Chat:
    def __init__(self, server, profile="default", temporary=False, **settings):
        self.server = server
        self.profile = profile
        self.path = "/api/conversations"
        self.id = self.ok("POST", json={"settings": settings, "temporary": temporary})["id"]
        self.path += f"/{self.id}"

    def through(self, server):
        """The same conversation, reached through another server or with another key."""
        chat = copy.copy(self)
        chat.server = server
        return chat

    def request(self, method, path="", **options):
        return self.server.http.request(
            method, self.path + path, params={"profile_id": self.profile}, **options
        )

    def ok(self, method, path="", **options):
        response = self.request(method, path, **options)
        assert response.is_success, response.text
        return response.json() if response.content else None

    def load(self):
        return self.ok("GET")

    def send(self, question, parent="leaf"):
        """Returns the id of the answer that has begun. `question` is text, or a list of parts."""
        parts = [{"type": "text", "text": question}] if isinstance(question, str) else question
        parent = self.load()["leaf_id"] if parent == "leaf" else parent
        return self.ok("POST", "/messages", json={"parent_id": parent, "parts": parts})["answer"]["id"]

    @contextmanager
    def following(self, answer):
        url = f"{self.path}/messages/{answer}/events"
        with self.server.http.stream("GET", url, params={"profile_id": self.profile}) as response:
            yield (json.loads(line[5:]) for line in response.iter_lines() if line.startswith("data:"))

    def finish(self, answer):
        with self.following(answer) as events:
            return until(events, "ended")["message"]

    def ask(self, question, parent="leaf"):
        return self.finish(self.send(question, parent))

    def regenerate(self, answer):
        return self.finish(self.ok("POST", f"/messages/{answer}/regenerate")["answer"]["id"])

    def decide(self, answer, approval, *, allow):
        decision = {"tool_call_id": approval["tool_call_id"], "allow": allow}
        return self.request("POST", f"/messages/{answer}/approval", json=decision)


def until(events, kind):
    return next(event for event in events if event["type"] == kind)


def text_of(message):
    return "".join(part["text"] for part in message["parts"] if part["type"] == "text")
