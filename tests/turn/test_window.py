"""Our own fitting of the prompt to the model's window."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_smith.agent.prompt.history import Limits, to_turns
from agent_smith.agent.prompt.window import fit
from agent_smith.messages import Message
from agent_smith.text.tokens import message_tokens

SMALL = {"providers": {"ollama": {"context_length": 2048}}, "agent": {"read_ahead": False}}


def codes(reply):
    return [notice["code"] for notice in reply["notices"]]


def test_old_turns_go_in_large_rare_steps_and_the_user_is_told(serve, ollama):
    server, messages, told = serve(SMALL), [], []
    for number in range(40):
        messages.append({"role": "user", "content": f"thanks {number}"})
        told.append("history_dropped" in codes(server.ask(messages)))
        messages.append({"role": "assistant", "content": "word " * 50})
    firsts = [chat["messages"][1]["content"] for chat in ollama.chats]
    assert 3 <= len(set(firsts)) <= 7
    assert told == [first != "thanks 0" for first in firsts]
    assert len({chat["messages"][0]["content"] for chat in ollama.chats}) == 1


@pytest.mark.parametrize("characters_per_token", [4, 1.5])
def test_an_overlong_message_keeps_both_ends_and_the_system_prompt(serve, ollama, characters_per_token):
    ollama.characters_per_token = characters_per_token
    reply = serve(SMALL).ask(f"The code word is OSPREY. {'filler ' * 4000} What is the code word?")
    system, question = ollama.chats[0]["messages"]
    assert codes(reply) == ["message_cut"]
    assert system["role"] == "system"
    assert "OSPREY" in question["content"] and question["content"].endswith("What is the code word?")


def test_a_programs_overlong_message_is_refused_rather_than_cut(serve):
    response = serve(SMALL).chat("filler " * 4000, response_format={"type": "json_object"})
    assert (response.status_code, response.json()["error"]["code"]) == (400, "context_length_exceeded")


def test_a_system_prompt_that_fills_the_window_is_refused(serve):
    response = serve(SMALL).chat(
        [{"role": "system", "content": "rule " * 3000}, {"role": "user", "content": "hi"}]
    )
    assert "providers.ollama.context_length" in response.json()["error"]["message"]


def test_piped_input_that_fits_is_sent_whole(cli, ollama):
    diff = "".join(f"+ line {number}\n" for number in range(200))
    done = cli("--prompt", "review this", stdin=diff, config=SMALL)
    assert ollama.last_question == f'<file name="piped input">\n{diff}\n</file>\n\nreview this'
    assert done.stderr == ""


@pytest.mark.parametrize(
    ("question", "seen"), [("What is the gate code?", "7741"), ("Proofread this", "Note 0 ")]
)
def test_piped_input_that_does_not_fit_says_how_much_was_seen(cli, ollama, question, seen):
    notes = [f"Note {number} records the weather, which was mild and dry." for number in range(2000)]
    notes[1234] = "The gate code is 7741."
    done = cli("--prompt", question, stdin="\n\n".join(notes), config=SMALL)
    assert seen in ollama.last_question
    assert "piped input does not fit the window. The model saw" in done.stderr


texts = st.builds(
    lambda unit, times: unit * times, st.sampled_from(["word ", "語", "é x"]), st.integers(1, 1500)
)


@given(st.lists(texts, min_size=1, max_size=15).filter(lambda given: len(given) % 2), st.integers(200, 3000))
def test_what_is_sent_always_fits_and_is_the_end_of_the_conversation(said, room):
    messages = [Message.of(("user", "assistant")[index % 2], text) for index, text in enumerate(said)]
    fitted = fit(to_turns(messages, Limits(0, False, False, None)), "evidence " * 20, room, may_cut=True)
    assert sum(map(message_tokens, fitted.messages)) <= room
    assert list(fitted.messages[:-1]) == messages[fitted.dropped_messages : -1]
    assert fitted.messages[0].role == "user"
    assert (fitted.cut_characters == 0) == fitted.messages[-1].text.endswith("evidence " + said[-1])
