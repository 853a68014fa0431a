"""What the answer check links, what it marks, and what it leaves alone."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_smith.agent.check.answer_check import check_answer
from agent_smith.messages import Source

QUEUES = (
    "Start a worker with `php artisan queue:work --tries=3`. The onQueue method sends a job to a named "
    "queue, and retry_after defaults to 90 seconds. "
    "See https://www.queues.test/docs/workers#tries for version 8.5.1."
)
PRICES = (
    "The Heron plan costs $14K a year for 1,200 seats. It grew 2.50% in 2019-20 and has twenty-five sites."
)


def sources(*texts):
    return [Source("docs", str(n), "notes.md", "", text, number=n) for n, text in enumerate(texts, 1)]


def marked(answer, question=""):
    return [
        (mark.text, mark.kind) for mark in check_answer(answer, sources(QUEUES, PRICES), question).unsupported
    ]


def linked(answer, texts=(QUEUES, PRICES), question=""):
    check = check_answer(answer, sources(*texts), question)
    return [(answer[link.start : link.end], link.source) for link in check.supported]


@pytest.mark.parametrize(
    ("answer", "mark"),
    [
        ("Run `php artisan queue:start`.", ("queue:start", "command")),
        ("Run php artisan queue:wor now.", ("queue:wor", "command")),
        ("Pass --retries to it.", ("--retries", "command")),
        ("```bash\nphp artisan queue:work --daemon\n```", ("--daemon", "command")),
        ("```sh\nphp artisan work-forever\n```", ("work-forever", "command")),
        ("Call sendToQueue on it.", ("sendToQueue", "identifier")),
        ("Set `timeout`.", ("timeout", "identifier")),
        ("Set RETRY_DELAY.", ("RETRY_DELAY", "identifier")),
        ("```php\n$job->onQueue('mail')->postpone(5);", ("postpone", "identifier")),
        ("It defaults to 60 seconds.", ("60", "number")),
        ("It defaults to 9 seconds.", ("9", "number")),
        ("It has 12,000 seats.", ("12,000", "number")),
        ("It is $14K, or $15 a seat.", ("15", "number")),
        ("Use utf8mb4.", ("utf8mb4", "identifier")),
        ("Use v8.6.", ("8.6", "number")),
        ("默认是60秒。", ("60", "number")),
        ("See [this](https://queues.test/docs/retries).", ("https://queues.test/docs/retries", "url")),
        ("(See https://wiki.test/Queue_(data).)", ("https://wiki.test/Queue_(data)", "url")),
    ],
)
def test_what_is_in_no_source_is_marked(answer, mark):
    assert marked(answer) == [mark]


@pytest.mark.parametrize(
    "answer",
    [
        "Run `php artisan queue:work --tries=3` [1].",
        "Use onQueue() and retry\\_after, as in [1, 2] and [17].",
        "It costs $14,000, or 14 thousand, or 14.000 €, for 1200 seats at 25 sites.",
        "So $$\\int_0^1 x^2 = \\tfrac13$$, $x_7$ and \\(y_4\\).",
        "It grew 2.5% between 2019 and 2020, since version 8.5.",
        "Do this:\n1. Start it.\n4. Stop it.\n\n**Step 5**: rest. 6. Go home.",
        "See http://queues.test/docs/workers/, https://queues.test or https://example.com/hook.",
        "JavaScript, iPhone and macOS are words; so are e.g. well-known ones. Note:this is not a command.",
        "```php\n// waits 45 seconds, then calls giveUp()\n"
        "function sendLater($job) { $job->onQueue('x_y'); }\n"
        "if ($ready) { sendLater(new MyJob(45)); }\n```\nThen call `sendLater`.",
    ],
)
def test_what_is_in_a_source_or_is_the_answers_own_is_not(answer):
    assert marked(answer) == []


def test_what_the_user_said_is_not_marked():
    assert marked("Delay `SendInvoice` by 10 minutes.", "How do I delay SendInvoice by ten minutes?") == []


def test_each_sentence_is_linked_to_its_passage():
    answer = (
        "Sure! The onQueue method sends a job to a named queue [2].\n- The Heron plan costs $14K a year. "
        "Owls hunt at night. Does the Heron plan cost a lot?\n```sh\nphp artisan queue:work\n```"
    )
    assert linked(answer) == [
        ("The onQueue method sends a job to a named queue [2].", 1),
        ("The Heron plan costs $14K a year.", 2),
        ("php artisan queue:work", 1),
    ]


def test_a_citation_decides_between_passages_that_both_say_it():
    assert linked("The Heron plan costs $14K.[2]", (PRICES, PRICES)) == [("The Heron plan costs $14K.[2]", 2)]


def test_a_sentence_with_a_mark_is_not_linked():
    assert linked("The Heron plan costs $15K a year for 1,200 seats.") == []


def test_a_sentence_that_repeats_the_question_and_adds_a_guess_is_not_linked():
    assert linked("The Heron plan was designed by Ingrid.", question="Who designed the Heron plan?") == []


def test_chinese_is_linked_and_offsets_are_code_points():
    assert linked("🦉🦉。长城全长两万公里。我不确定。", ["长城全长两万多公里，位于中国北方。"]) == [
        ("长城全长两万公里。", 1)
    ]


@given(
    st.lists(
        st.sampled_from([*"`\n .,:[]()-_/$1aA🦉٣", "```", "https://", "queue", "worker job", "--x"])
    ).map("".join)
)
def test_every_span_lies_in_the_answer(answer):
    check = check_answer(answer, sources(QUEUES, answer[::-1]), "")
    assert all(answer[mark.start : mark.end] == mark.text != "" for mark in check.unsupported)
    assert all(0 <= link.start < link.end <= len(answer) for link in check.supported)
