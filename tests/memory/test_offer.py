"""A request to remember, in plain words, offers the memory and saves nothing by itself."""

import pytest

from tests.support.page_client import Chat, text_of


@pytest.mark.parametrize(
    ("message", "fact"),
    [
        ("Please remember that our launch date is 14 March", "Our launch date is 14 March"),
        ("Can you remember that I take my tea black?", "I take my tea black"),
        ("remember: iPads go in drawer 3.", "iPads go in drawer 3."),
        ("Merk dir, dass ich in Ulm wohne", "Ich in Ulm wohne"),
        ("Remember that the packing list is:\n- tent\n- stove", "The packing list is:\n- tent\n- stove"),
    ],
)
def test_the_fact_is_offered_and_no_model_claims_to_have_saved_it(serve, ollama, message, fact):
    server = serve()
    answer = Chat(server).ask(message)
    assert answer["answer"]["grounding"]["memory_offer"] == fact
    assert "Nothing is saved" in text_of(answer)
    assert (ollama.chats, server.http.get("/v1/rag/memory").json()["data"]) == ([], [])


def test_where_nobody_can_be_asked_the_reply_says_how_to_save_it(serve, cli):
    message, how = (
        "Remember that I cycle to work",
        "Nothing was saved. To save it, send `/remember I cycle to work`",
    )
    assert serve().ask(message)["choices"][0]["message"]["content"] == how
    assert cli(stdin=message).stdout.strip() == how


def test_a_question_in_the_same_message_is_answered(serve, ollama):
    ollama.script("Try dal.")
    answer = Chat(serve()).ask("Remember that I am vegan. What should I cook?")
    assert text_of(answer) == "Try dal.\n\nNothing is saved until you confirm it."
    assert answer["answer"]["grounding"]["memory_offer"] == "I am vegan."


@pytest.mark.parametrize(
    "message", ["Do you remember who won in 1966?", "How does the remember me box work?"]
)
def test_the_word_alone_offers_nothing(serve, message):
    assert Chat(serve()).ask(message)["answer"]["grounding"]["memory_offer"] is None
