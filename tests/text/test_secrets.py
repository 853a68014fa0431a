"""What is taken out of typed text before it may leave the machine."""

import re
import unicodedata

import pytest

from agent_smith.text.secrets import without_key, without_secrets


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
        ("with the password {}", "swordfish"),
        ("with --password {}", "swordfish"),
        ("after mysql -u root -p{}", "swordfish"),
        ("when my password is\n{}", "swordfish"),
        ("to open {}", "/home/ann/acme/plan.txt"),
        ("to open {}", "C:\\Users\\ann\\acme.txt"),
    ],
)
def test_a_secret_is_taken_out(phrase, secret):
    left = without_secrets(f"Why does Stripe fail {phrase.format(secret)}?")
    pieces = re.findall(r"\w{2,}", unicodedata.normalize("NFKC", secret))
    assert not [piece for piece in pieces if re.search(rf"(?:\b|-p){piece}\b", left, re.A)], left
    assert "Stripe" in left


@pytest.mark.parametrize(
    "text",
    [
        "How do I reset my password in Django?",
        "What is my default router password?",
        "What is my password?",
        "What is wrong with the password reset form?",
        "My token is expired in Keycloak, why?",
        "Is argon2id better than bcrypt for password hashing?",
        "Is CVE-2024-3094 fixed in xz 5.6.2?",
        "Does Llama-3.1-8B-Instruct fit an RTX4090?",
        "What throws MaxAttemptsExceededException?",
        "What does /etc/hosts do?",
        "What changed in react@19 on 2024-07-19?",
        "भारत की राजधानी क्या है?",
    ],
)
def test_an_ordinary_question_stays_whole(text):
    assert without_secrets(text) == text


def test_a_link_is_cut_to_its_site():
    assert without_secrets("Is https://ollama.com/library/phi?ref=me good?") == "Is ollama.com good?"


def test_a_key_that_a_server_repeats_is_hidden():
    assert without_key("Bad key hunter22 (sk-ab****89)", "hunter22") == "Bad key [key] ([key])"
    assert without_key("No such model", "") == "No such model"
