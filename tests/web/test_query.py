"""What may leave the machine as a search query."""

import re
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent_smith.question.reading import read_question
from agent_smith.websearch.query import MAX_CHARACTERS, edited_query, web_query

OPENER = "Which Artisan command creates a queued job in Laravel?"


def query(text, subject=""):
    return web_query(read_question(text).typed, subject)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("What is the capital of Peru?", "What is the capital of Peru"),
        ("C++ vs C# for games", "C++ vs C# for games"),
        ("What does `withoutOverlapping()` do?", "What does withoutOverlapping() do"),
        ("Is https://ollama.com/library/phi?ref=me any good?", "Is ollama.com any good"),
        ("!w owls", "w owls"),
        ("owls :fr <3 g!", "owls fr 3 g"),
    ],
)
def test_a_question_is_sent_much_as_typed(text, expected):
    assert query(text) == expected


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("What is love?", "love"),
        ("What is Go?", "Go"),
        ("weather", "weather"),
        ("news today", "news"),
        ("who won the 2022 world cup", "2022 world cup"),
        ("Thanks! Now how do I install PostgreSQL?", "install PostgreSQL"),
        ("thanks. best pizza in Naples", "Naples"),
        ("That's not it, I meant the Redis driver", "Redis"),
        ("Summarize the French Revolution", "French Revolution"),
        ("Write a Python script that lists S3 buckets with boto3", "boto3"),
        ("Convert 100 USD to EUR", "100 USD"),
        ("I get a 419 error in Laravel", "419"),
        ("My docker build is slow", "docker build"),
        ("I live in Oslo, what should I see this weekend?", "Oslo"),
        ("TypeError: Cannot read properties of undefined", "Cannot read properties"),
        ("How do I reset my password in Django?", "password in Django"),
        ("My token is expired in Keycloak, why?", "expired in Keycloak"),
        ("What is the secret to a good sourdough?", "good sourdough"),
        ("Is argon2id better than bcrypt for password hashing?", "argon2id"),
        ("Why is the primary key null in Eloquent?", "key null"),
        ("Is CVE-2024-3094 fixed in xz 5.6.2?", "CVE-2024-3094 fixed in xz 5.6.2"),
        ("Does Llama-3.1-8B-Instruct fit an RTX4090?", "Llama-3.1-8B-Instruct fit an RTX4090"),
        ("What is x86_64-unknown-linux-gnu?", "x86_64-unknown-linux-gnu"),
        ("What throws MaxAttemptsExceededException?", "MaxAttemptsExceededException"),
        ("What does /etc/hosts do?", "/etc/hosts"),
        ("What happened on 2024-07-19?", "2024-07-19"),
        ("What changed in react@19?", "react@19"),
        ("What does the select statement do in Go?", "select statement"),
        ("ERROR 1045 in MySQL, what does it mean?", "1045 in MySQL"),
        ("what is O(n) complexity", "O(n)"),
        ("difference between == and === in JavaScript", "== and === in JavaScript"),
        ("how to use useEffect(() => {}, []) in React", "how to use"),
        ("$AAPL stock price", "AAPL"),
        ("I work with Kafka and consumer lag keeps growing", "Kafka"),
        ("Fix my car's flat tyre", "flat tyre"),
        ("Do you remember when the Berlin wall fell?", "Berlin"),
        ("Hi,\n\nI'm setting up Traefik.\nHow do I get certificates?\n\nThanks!", "Traefik"),
        ("Best laptops:\n- light\n- cheap", "Best laptops"),
        ("¿Cuál es la capital de Perú?", "capital de Perú"),
        ("Wie hoch ist die Zugspitze?", "Zugspitze"),
        ("Какая погода в Москве?", "погода в Москве"),
        ("北京的人口是多少？", "北京的人口"),
        ("東京タワーの高さは？", "東京タワー"),
        ("서울의 인구는 얼마입니까?", "서울의 인구"),
        ("भारत की राजधानी क्या है?", "राजधानी"),
        ("ما هي عاصمة مصر؟", "عاصمة مصر"),
    ],
)
def test_what_is_to_be_looked_up_is_kept(text, kept):
    assert kept in query(text)


@pytest.mark.parametrize(
    ("subject", "text", "kept"),
    [
        (OPENER, "How do I delay its dispatch by ten minutes?", ["Laravel", "job", "delay"]),
        ("How much are tyres for a Skoda Fabia?", "and a service?", ["Skoda Fabia", "service"]),
        ("who is the ceo of nvidia", "how old is he", ["ceo nvidia", "old"]),
        ("¿Quién fue Frida Kahlo?", "¿Y cuándo murió?", ["Frida Kahlo", "murió"]),
        ("长城有多长？", "它是什么时候建的？", ["长城"]),
    ],
)
def test_a_follow_up_keeps_its_subject(subject, text, kept):
    assert all(words in query(text, subject) for words in kept)


CODE = "def rebate(acme_margin):\n    return acme_margin * 0.17"
TRACE = "Traceback (most recent call last):\n  File \"/srv/acme/pay.py\", line 3\nKeyError: 'acme_id'"
LOG = "2026-03-01 10:00:01 ERROR acme-db refused\n2026-03-01 10:00:02 INFO acme retry"
LETTER = "The Acme merger closes in May and the staff must not be told before then. " * 5


@pytest.mark.parametrize(
    "text",
    [
        f"Why is this Python slow?\n```python\n{CODE}\n```",
        f"Why is this Python slow?\n```\n{CODE}",
        f"Why is this Python slow?\n{CODE}",
        f"{CODE}\n\nWhy is this Python slow?",
        f"{CODE}\nWhy is this Python slow?",
        "Why is this Python slow? ```acme_total = sum(acme_rows)```",
        "Why is this Python slow: total = acme.rows(17) + acme_fee",
        "Why is `for row in acme_rows: pay(row)` slow in Python?",
        "why does acme_pay(rows, 17) crash Python?",
        "import acme_billing\nWhy can't Python find it?",
        f"What does this Python error mean?\n{TRACE}",
        f"{LOG}\nIs this a Python problem?",
        "How do I load this in Python?\nname,salary\nacme,90000",
        "db:\n  host: acme\nHow do I read this in Python?",
        "How do I run this from Python: SELECT pay FROM acme_staff",
        "> The Acme deal is off\nHow do I quote mail in Python?",
        f"How do I count words in Python?\n\n{LETTER}",
        f"Count the words of this in Python: {LETTER}",
        f"{LETTER}\n\nHow do I count these words in Python?",
        'How do I parse {"client": "acme", "fee": 12} in Python?',
        "Why can't Python open /home/ann/acme/plan.txt?",
        "Why can't Python open C:\\Users\\ann\\acme.txt?",
    ],
)
def test_what_was_pasted_stays_here(text):
    found = query(text)
    assert "Python" in found
    assert "acme" not in found.lower(), found


@pytest.mark.parametrize(
    "text",
    [
        CODE,
        TRACE,
        LOG,
        f"```\n{CODE}\n```",
        "const acme = require('acme');",
        "acme_total = price * 3",
        "$ ssh acme-prod",
        "curl -H 'X-Team: acme' -d @acme.json localhost:8080",
        "<div class='acme'>Hi</div>",
        f"what is wrong with this code?\n{CODE}",
        f"{LETTER}\n{LETTER}\n{LETTER}",
    ],
)
def test_a_paste_with_no_question_of_its_own_sends_none_of_it(text):
    assert "acme" not in (query(text, OPENER) or "").lower()


@pytest.mark.parametrize(
    ("phrase", "secret"),
    [
        ("with {}", "sk-" + "proj-a1B2c3D4e5F6g7H8i9J0"),
        ("with {}", "sk-" + "abcdefghijklmnopqrstuvwx"),
        ("with {}", "ghp" + "_16C7e42F292c6912E7710c838347Ae178B4a"),
        ("with {}", "AKIA" + "IOSFODNN7EXAMPLE"),
        ("with {}", "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY"),
        ("with {}", "xoxb" + "-1234-5678-abcdEFGH"),
        ("with {}", "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmF0dXJl"),
        ("with {}", "9f86d081884c7d659a2feaa0c55ad015"),
        ("with {}", "123e4567-e89b-12d3-a456-426614174000"),
        ("with {}", "Tr0ub4dor&3"),
        ("with {}", "ｓｋ-ａ１Ｂ２ｃ３Ｄ４ｅ５Ｆ６"),
        ("with {}", "sk-a1\u200bB2c3\u200bD4e5F6"),
        ("with DB_PASSWORD={}", "swordfish"),
        ("with password {}", "hunter2"),
        ("with the password {}", "swordfish"),
        ('with password "{}"', "open sesame"),
        ("when my password is {}", "correct horse battery staple"),
        ("when the password for the router is {}", "swordfish"),
        ("when {} is my password", "swordfish"),
        ("with api key: {}", "swordfish"),
        ("with --token {}", "swordfish"),
        ("with Authorization: Bearer {}", "swordfish"),
        ("with PIN {}", "4821"),
        ("si mi contraseña es {}", "pezespada"),
        ("我的密码是{}", "jianyu"),
        ("at postgres://app:{}@db/main", "swordfish"),
        ("at https://hooks.test/send?key={}", "swordfish"),
        ("for {}", "ann.lee@acme.test"),
        ("for card {}", "4111 1111 1111 1111"),
        ("for {}", "DE89 3704 0044 0532 0130 00"),
        ("for {}", "078-05-1120"),
        ("for {}", "+47 912 34 567"),
        ("at {}", "10.20.30.40:5432"),
        ("at {}", "payroll.acme.internal"),
    ],
)
def test_a_secret_stays_here_now_and_in_follow_ups(phrase, secret):
    text = f"Why does Stripe fail {phrase.format(secret)}?"
    for found in query(text), query("and how do I fix it?", text), edited_query(text):
        pieces = re.findall(r"\w{2,}", unicodedata.normalize("NFKC", secret))
        assert not set(pieces) & set(re.findall(r"[A-Za-z0-9_]+", found)), found
        assert "Stripe" in found


@pytest.mark.parametrize(
    "text",
    [
        "How do I reset my router password",
        "What is the default password for a Netgear router",
        "What is the best password manager for families",
        "Why does Django reject my password",
        "How does Laravel hash passwords",
        "Cómo cambio la contraseña de mi router",
        "barn owl wingspan",
    ],
)
def test_questions_about_passwords_keep_their_words(text):
    assert query(text) == text


def test_a_long_question_is_cut_to_its_point():
    story = "I have been going back and forth on this for a while now and nobody at the office agrees. " * 3
    assert query(f"{story}Is SQLite safe on NFS?") == "Is SQLite safe on NFS"
    wordy = "What would I have to do if I were to move all of my photos from iCloud to Immich"
    assert query(wordy) == "move all photos iCloud Immich"


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.text(max_size=400), min_size=1, max_size=2))
def test_any_text_gives_one_short_line_or_nothing(turns):
    found = query(*turns)
    assert found is None or (0 < len(found) <= MAX_CHARACTERS and len(found.splitlines()) == 1)
