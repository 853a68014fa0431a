"""A summary covers all of a document, and what was summarised is kept no longer than the document."""

import asyncio
import threading

import pytest

from agent_smith import AgentSmith, Message
from agent_smith.messages import Attachment, Text
from tests.support.loopback import eventually
from tests.support.ollama import OllamaStandIn, Reply
from tests.support.page_client import Chat, text_of
from tests.support.stores import sql
from tests.whole.samples import attached, decision, notices_of, report, said, sources_of

ALL = [decision(number) for number in range(1, 11)]
ASK = "Summarise harbour-report.md"


def kept(data_dir):
    return sql(data_dir, "SELECT count(*) FROM section_summaries")[0][0]


def has_all(text):
    return all(one in text for one in ALL)


@pytest.mark.parametrize(
    "question", [ASK, "Give me a summary of the harbour report", "What is in harbour-report.md?"]
)
def test_every_section_reaches_the_answer(smith, reader, question):
    answer = smith.ask(question)
    assert has_all(answer.text)
    assert "as a summary of each section" in reader.last_question
    assert "a summary of each of its" in answer.notices[0].message


@pytest.mark.parametrize(("window", "characters_per_token"), [(2048, 4), (8192, 1.5)])
def test_a_section_that_the_window_cannot_hold_is_read_in_pieces(
    config_file, folder, reader, window, characters_per_token
):
    reader.install("small:latest", window=window)
    reader.characters_per_token = characters_per_token
    (folder / "harbour-report.md").write_text(report(paragraphs=30))
    with AgentSmith(config_file()) as smith:
        smith.ingest("papers", folder)
        assert has_all(smith.ask(ASK).text)


def test_piped_text_and_the_api_get_the_same(smith, cli, serve, reader):
    done = cli("--prompt", "Summarise this", stdin=report())
    assert has_all(done.stdout)
    assert "piped input is too long to read at once" in done.stderr
    stream = serve().chat(ASK, stream=True).text
    assert ": Reading harbour-report.md: section 2 of " in stream
    assert has_all(reader.last_question)


def test_a_citation_opens_its_section_and_can_be_asked_about(smith, serve, reader):
    server = serve()
    chat = Chat(server)
    source = next(one for one in sources_of(chat.ask(ASK)) if decision(4) in one["text"])
    query = {"source": source["source"], "passage": source["id"]}
    opened = server.http.get("/api/collections/papers/text", params=query).json()
    section = opened["text"][opened["passage"]["start"] : opened["passage"]["end"]]
    assert section.startswith("## 4 Ferries") and "5 Customs" not in section
    chat.ask(f"Tell me more about [{source['number']}]")
    assert "450 crowns" in reader.last_question and "550 crowns" not in reader.last_question


def test_a_figure_that_the_section_lacks_is_not_passed_on(smith, ollama):
    ollama.default = "The board met. It spent 98765 crowns."
    assert {source.text for source in smith.ask(ASK).grounding.sources} >= {"The board met."}
    assert "98765" not in ollama.last_question


def test_asking_again_reads_nothing_again_but_another_profile_does(smith, config_file, reader):
    smith.ask(ASK)
    smith.share("papers")
    for profile, is_quick in (("default", True), ("other", False)):
        before = len(reader.chats)
        with AgentSmith(config_file(), profile=profile) as again:
            assert has_all(again.ask("What are the main points of harbour-report.md?").text)
        assert (len(reader.chats) == before + 1) == is_quick


@pytest.mark.parametrize("change", ["edit", "remove", "delete"])
def test_summaries_go_with_their_file(smith, serve, folder, reader, data_dir, change):
    smith.ask(ASK)
    assert kept(data_dir)
    if change == "delete":
        serve().http.delete("/api/collections/papers").raise_for_status()
    else:
        file = folder / "harbour-report.md"
        file.write_text("Withdrawn.") if change == "edit" else file.unlink()
        smith.ingest("papers", folder)
    assert kept(data_dir) == 0


def test_an_attachments_summaries_go_with_its_conversation(serve, reader, data_dir):
    server = serve()
    chat = Chat(server)
    chat.ask([attached("report.md", report()), said("Summarise this")])
    before = len(reader.chats)
    assert has_all(text_of(chat.ask("Summarise the document again")))
    assert len(reader.chats) == before + 1 and kept(data_dir)
    chat.ok("DELETE")
    server.app.conversations.purge(0)
    assert kept(data_dir) == 0


def test_a_temporary_chat_keeps_none(smith, serve, reader, data_dir):
    chat = Chat(serve(), temporary=True)
    assert has_all(text_of(chat.ask(ASK)))
    assert has_all(text_of(chat.ask([attached("other.md", report("Other")), said("Summarise this")])))
    assert kept(data_dir) == 0


def test_progress_is_shown_and_stop_keeps_what_was_done(smith, serve, reader, data_dir):
    reader.script(reader.default, reader.default, Reply("Slowly now.", gate=threading.Event()))
    chat = Chat(serve())
    answer = chat.send(ASK)
    eventually(lambda: len(reader.chats) == 3)
    with chat.following(answer) as events:
        doing = next(event["doing"] for event in events if "section 3 of" in event.get("doing", ""))
    assert doing.endswith(" left")
    assert chat.ok("POST", f"/messages/{answer}/stop")["status"] == "stopped"
    eventually(lambda: reader.cancelled)
    assert len(reader.chats) == 3 and kept(data_dir) >= 2


def test_the_deadline_for_searches_does_not_end_a_summary(smith, reader, monkeypatch):
    smith.ask("What does a permit cost?")
    monkeypatch.setattr("agent_smith.agent.evidence.gather.DEADLINE", 2)
    reader.script(Reply("Nothing.", delay=2.1))
    assert decision(10) in smith.ask(ASK).text


def test_a_draft_has_no_section_read(smith, serve, ollama):
    server = serve()
    server.http.post("/api/prepare", json={"parts": [said(ASK)]}).raise_for_status()
    eventually(lambda: ollama.read_aheads)
    assert ollama.chats == [] and len(ollama.read_aheads) == 1


class SlowOllama(OllamaStandIn):
    async def _chat(self, request):
        await asyncio.sleep(0.5)
        return await super()._chat(request)


def test_a_slow_model_gets_the_key_sentences_of_every_section_and_says_so(smith, serve, monkeypatch):
    monkeypatch.setattr("agent_smith.agent.evidence.summaries.PATIENCE", 8)
    with SlowOllama() as slow:
        answer = Chat(serve({"providers": {"ollama": {"base_url": slow.url}}})).ask(ASK)
        assert len(slow.chats) == 1 and has_all(slow.last_question)
        assert "You see only key sentences" in slow.last_question
    assert "would take this model about" in notices_of(answer)


def test_a_model_that_slows_down_is_not_waited_for(smith, reader, monkeypatch):
    monkeypatch.setattr("agent_smith.agent.evidence.summaries._OVERRUN", 1 / 3600)
    reader.default = lambda body: Reply("Late.", delay=0 if "<evidence>" in str(body) else 600)
    answer = smith.ask(ASK)
    assert has_all(reader.last_question)
    assert "only their key sentences" in answer.notices[0].message


def test_a_small_model_is_not_left_to_put_the_sections_together(smith, reader):
    reader.install("tiny:latest", parameters=3e8)
    answer = smith.ask(ASK, model="ollama/tiny:latest")
    assert has_all(answer.text) and "<evidence>" not in reader.last_question
    for source in answer.grounding.sources:
        assert f"{source.text} [{source.number}]" in answer.text
    smith.ask(f"{ASK} in three bullets", model="ollama/tiny:latest")
    assert has_all(reader.last_question) and "<evidence>" in reader.last_question


def test_sections_that_the_answer_passes_over_follow_it(smith, reader):
    assert "other sections" not in smith.ask(ASK).text
    reader.script("It is about dredging.")
    written, _, rest = smith.ask(ASK).text.partition("The other sections:")
    assert written.strip() == "It is about dredging."
    assert ALL[0] not in rest and all(one in rest for one in ALL[1:])


def test_with_no_model_the_key_sentences_are_quoted(smith):
    assert has_all(smith.ask(ASK, model="builtin/quote").text)


def test_a_hosted_model_is_sent_no_section_unless_the_collection_is_chosen(smith, serve, openai_server):
    server = serve(
        {
            "providers": {
                "lab": {
                    "kind": "openai",
                    "base_url": f"{openai_server.url}/v1",
                    "remote": True,
                    "model": "m",
                    "context_length": 4096,
                }
            }
        }
    )
    server.ask(ASK, model="lab/m")
    assert len(openai_server.chats) == 1 and "Decision" not in openai_server.last_question
    server.ask(ASK, model="lab/m", collections=["papers"])
    assert has_all(str(openai_server.chats))


def test_a_long_table_after_a_preface_is_sampled_with_its_header(smith):
    table = "| item | price |\n| --- | --- |\n" + "".join(f"| rope {n} | {7 * n} |\n" for n in range(3000))
    text = f"# Preface\n\n{'These are the prices of the year. ' * 400}\n\n# List\n\n{table}"
    message = Message("user", (Attachment("prices.md", text), Text("Summarise prices.md")))
    assert any("| item | price |" in source.text for source in smith.prompt([message]).grounding.sources)
