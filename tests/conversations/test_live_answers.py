import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from types import SimpleNamespace

import httpx2
import pytest

from agent_smith.conversations.records import Conversation, SavedMessage
from agent_smith.messages import Text, ToolCall, ToolResult
from agent_smith.store.backup import back_up
from agent_smith.store.restore import restore
from tests.support.loopback import closed_port_url, eventually
from tests.support.ollama import Reply
from tests.support.page_client import Chat, text_of, until
from tests.support.stores import database_url

STORY = " ".join(f"word{number}" for number in range(40))
ENDLESS = Reply(["Once", " upon"], gap=600)


def test_an_answer_goes_on_without_its_tab_and_replays_from_the_start(server, ollama):
    chat = Chat(server)
    followed = threading.Event()
    ollama.script(Reply(STORY, gate=followed))
    answer = chat.send("Tell a story")
    with chat.following(answer) as events:
        until(events, "text")
    assert chat.load()["messages"][1]["status"] == "streaming"
    with chat.following(answer) as one_tab, chat.following(answer) as another:
        followed.set()
        for tab in (one_tab, another):
            started, *middle, ended = (event for event in tab if event["type"] != "progress")
            assert started["type"] == "started"
            assert "".join(event["text"] for event in middle) == text_of(ended["message"]) == STORY
    assert ollama.cancelled == 0
    with chat.following(answer) as events:
        assert list(events) == [ended]


def test_stop_cancels_the_model_and_keeps_the_text(server, ollama):
    chat = Chat(server)
    ollama.script(ENDLESS)
    answer = chat.send("Tell a story")
    with chat.following(answer) as events:
        until(events, "text")
        stopped = chat.ok("POST", f"/messages/{answer}/stop")
        assert until(events, "ended")["message"] == stopped
    assert (stopped["status"], text_of(stopped), stopped["answer"]["reason"]) == ("stopped", "Once", None)
    eventually(lambda: ollama.cancelled)
    assert chat.ok("POST", f"/messages/{answer}/stop") == stopped
    assert chat.ask("Go on")["status"] == "complete"
    assert ollama.chats[-1]["messages"][-2]["content"] == "Once"


def test_a_conversation_has_one_answer_at_a_time_and_holds_up_no_other(server, ollama):
    chat = Chat(server)
    ollama.script(ENDLESS)
    body = {"parent_id": None, "parts": [{"type": "text", "text": "Tell a story"}]}
    with ThreadPoolExecutor() as pool:
        replies = list(pool.map(lambda _: chat.request("POST", "/messages", json=body), range(4)))
    assert sorted(reply.status_code for reply in replies) == [201, 409, 409, 409]
    assert len(chat.load()["messages"]) == 2
    eventually(lambda: ollama.chats)
    assert Chat(server).ask("Hi")["status"] == "complete"


def test_deleting_stops_the_answer(server, ollama):
    chat = Chat(server)
    ollama.script(ENDLESS)
    with chat.following(chat.send("Tell a story")) as events:
        until(events, "text")
        chat.ok("DELETE")
        assert until(events, "ended")["message"]["status"] == "stopped"
    chat.ok("POST", "/restore")
    assert text_of(chat.load()["messages"][1]) == "Once"


def test_a_server_that_shuts_down_leaves_the_answer_interrupted(serve, ollama):
    chat = Chat(serve())
    ollama.script(ENDLESS)
    with chat.following(chat.send("Tell a story")) as events:
        until(events, "text")
    chat.server.stop()
    chat.server = serve()
    answer = chat.load()["messages"][1]
    assert (answer["status"], text_of(answer)) == ("interrupted", "Once")


def test_a_server_that_is_killed_leaves_the_text_so_far_marked_interrupted(serve, command, ollama):
    survivor, url = serve(), closed_port_url()
    ollama.script(ENDLESS)

    def is_up():
        with suppress(httpx2.TransportError):
            return http.get("/healthz").is_success

    with (
        subprocess.Popen(command("--serve", "--addr", url.removeprefix("http://"))) as process,
        httpx2.Client(base_url=url, trust_env=False, timeout=60) as http,
    ):
        try:
            eventually(is_up)
            chat = Chat(SimpleNamespace(http=http))
            chat.send("Tell a story")
            chat.server = survivor
            eventually(lambda: text_of(chat.load()["messages"][1]))
        finally:
            process.kill()
    answer = chat.finish(2)
    assert (answer["status"], text_of(answer)) == ("interrupted", "Once")
    assert chat.regenerate(2)["status"] == "complete"


def test_a_restore_ends_the_answer_that_it_took_away(server, ollama, tmp_path):
    chat = Chat(server)
    chat.ask("First")
    back_up(server.data_dir, tmp_path / "backup.zip", database_url())
    ollama.script(ENDLESS, "Ten.")
    slow = chat.send("Tell a story")
    with chat.following(slow) as events:
        until(events, "text")
        restore(server.data_dir, tmp_path / "backup.zip", database_url())
        again = chat.ask("5+5", parent=2)
        assert "backup was restored" in until(events, "ended")["message"]["answer"]["error"]["message"]
    assert again["id"] == slow
    assert [text_of(message) for message in chat.load()["messages"][2:]] == ["5+5", "Ten."]
    assert server.app.conversations.search("default", "Once") == []


@pytest.mark.parametrize(
    ("written", "reasoning", "answer"),
    [
        ("Plan.\n</think>\n\nAnswer", "Plan.", "Answer"),
        ("好的。</think>答案", "好的。", "答案"),
        ("</think>\n\nAnswer", "", "Answer"),
        ("They ask what </think> is.\n</think>\nA tag.", "They ask what </think> is.", "A tag."),
        ("It ends its reasoning with the tag </think> and then answers.", "", None),
        ("It ends with </think>\nThen it answers.", "", None),
        ('The tag "</think>" or **</think>** ends it.', "", None),
        ("It is simple. </think> ends it.", "", None),
        ("模型用</think>结束推理。", "", None),
        ("Like this:\n\n<think>\nplan\n</think>\nanswer", "", None),
        ("</think>", "", None),
    ],
)
def test_only_a_tag_that_closes_reasoning_splits_an_answer(server, ollama, written, reasoning, answer):
    chat = Chat(server)
    followed = threading.Event()
    ollama.script(Reply(list(written), gate=followed), "Next.")
    with chat.following(chat.send("Hello")) as stream:
        followed.set()
        *events, ended = stream
    parts = {part["type"]: part["text"] for part in ended["message"]["parts"]}
    assert (parts.get("reasoning", ""), parts["text"]) == (reasoning, answer or written)
    found = [event["reasoning"] for event in events if event["type"] == "reasoning_found"]
    assert found == ([reasoning] if answer else [])
    chat.ask("Go on")
    assert ollama.chats[-1]["messages"][-2]["content"] == (answer or written)


def test_calls_that_overlapped_or_were_cut_off_are_replayed_each_with_a_result(serve, ollama, tmp_path):
    ollama.install("small:latest", "tools")
    server = serve({"tools": {"shell": True, "workspace": [str(tmp_path)]}})
    a, b, c = (ToolCall(name, "shell", "{}") for name in "abc")
    result_a, result_c = (ToolResult(name, "shell", "{}", f"output {name}") for name in "ac")
    messages = (
        SavedMessage(1, None, "user", (Text("Run three"),), 1),
        SavedMessage(2, 1, "assistant", (a, b, result_a, c, result_c), 1, "interrupted"),
    )
    server.app.conversations.add_tree("default", Conversation("", "Three", False, 1, 1, "test:1", messages))
    chat = Chat(server)
    chat.path = f"/api/conversations/{server.app.conversations.latest('default').id}"
    chat.ask("What happened?")
    asked, *results = ollama.chats[-1]["messages"][-5:-1]
    assert len(asked["tool_calls"]) == 3
    for sent, expected in zip(results, ["output a", "may have had some", "output c"], strict=True):
        assert expected in sent["content"]
