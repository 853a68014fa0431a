"""A file of secrets is known by what it holds, and is named when it is left out."""

import json

import pytest

from agent_smith.text.secrets import is_list_of_secrets, is_secret_name
from tests.readers.samples import docx, word_table
from tests.support.loopback import eventually

LOGINS = "name,url,username,password\nBank,https://bank.test,ann,Tr0ub4dor&3\n"
CODES = "3f9a1-c07be\n8d2e4-77a1f\nb61c0-e93d2\n04fa7-1b8c6\nc5e28-a4f03\n79b3d-62e1a\n"
VAULT = {
    "encrypted": False,
    "items": [{"name": "Bank", "notes": None, "login": {"username": "ann", "password": "Tr0ub4dor&3"}}],
}
PROSE = "The office opens at nine, and visitors sign in at the desk in the hall. " * 12

SECRETS = {
    "logins.csv": LOGINS,
    "export.txt": "site;user;Passwort\na.test;ann;sunshine\nb.test;ann;butterfly\nc.test;bob;dragonfly\n",
    "hesla.csv": "web,heslo\na.test,Xk3!pq9Lm\nb.test,Zr8#wv2Tn\nc.test,Qa5&ud7Hs\n",
    "iam.csv": "Access key ID,Secret access key\nAKIA2E0A8F3B244C9986,q7Lr2vXn9Tg4Hs1Kd8Wm3Zb6Yc5Pf0Ja\n",
    "vault_20270102.json": json.dumps(VAULT, indent=2),
    "passwords.md": "## Sheet1\n\n| Bank | ann | sunshine |\n| - | - | - |\n| Mail | ann | butterfly |\n",
    "vault.xml": "<KeePassFile><Key>Password</Key>\n<Value Protected='True'>hunter22</Value>",
    "browser.csv": '"url","username","password"\n"https://a.test","ann","purple monkey dishwasher"\n',
    "recovery-codes.txt": CODES,
    "github.txt": CODES,
    "mail.txt": "Keep these backup codes safe.\n" + "".join(f"{n}. {n}481 97{n}3\n" for n in range(1, 9)),
    "my passwords.txt": "mail - hunter22\nbank - Tr0ub4dor&3\n",
    "db_password.txt": "swordfish\n",
    "accounts.md": "# Mail\nuser: ann\npassword: hunter22\n\n# Bank\nuser: ann\npassword: Tr0ub4dor&3\n",
    "ledger.txt": "Seed phrase:\nripple lamp orbit vet cactus north grave pencil hollow tiger maple onion",
}
DOCUMENTS = {
    "trade secrets.txt": "Our trade secrets are the glaze recipe ZX-4471 and the list of customers.",
    "how to reset your password.txt": "1. Open Settings\n2. Choose Reset\n3. Follow the link in Office365\n",
    "password policy.md": f"{PROSE}\nA good password is Tr0ub4dor&3.",
    "wifi.md": "The guest network's password is welcome2027.",
    "fields.csv": "form,password\nsign in,required\nprofile,optional\nreset,required\n",
    "pins.csv": "pin,signal\nGPIO17,clock\nGPIO18,data\nGPIO27,reset\n",
    "token usage.csv": "model,tokens\nllama3-8b,120\nqwen3-4b,90\n",
    "parts.txt": "".join(f"sku{n}0-44{n}1\n" for n in range(8)),
    "de.json": json.dumps({"username": "Benutzername", "password": "Passwort"}),
    "two-factor.md": "Print your recovery codes when you turn on 2FA, and keep them for 12 months.",
    "test_login.py": '```python\npassword = "hunter22"\nother_password = "hunter23"\n```',
}


@pytest.mark.parametrize("name", [*SECRETS, *DOCUMENTS])
def test_contents_decide(name):
    assert not is_secret_name(name)
    assert is_list_of_secrets(name, (SECRETS | DOCUMENTS)[name]) == (name in SECRETS)


def test_a_folders_secrets_are_left_out_and_named(cli, write):
    table = word_table(["Site", "Password"], ["Bank", "Tr0ub4dor3"])
    folder = write({**SECRETS, **DOCUMENTS, "sites.docx": docx(table), ".env": "A=1", "cat.bin": "x"})
    said = cli("docs", "add", folder).stderr
    assert "left out (holds passwords or keys): .env, accounts.md" in said
    assert "left out (format cannot be read): cat.bin" in said
    skipped = json.loads(cli("docs", "list", "notes", "--skipped", "--json").stdout)
    assert {file["name"] for file in skipped if file["reason"] == "secret"} == {
        *SECRETS,
        "sites.docx",
        ".env",
    }
    assert {chunk["source"] for chunk in json.loads(cli("docs", "export", "notes").stdout)["chunks"]} == {
        *DOCUMENTS
    }


def test_a_file_leaves_when_it_becomes_a_secret_and_returns_when_it_no_longer_is(knowledge, write):
    client = knowledge()
    client.add(write({"list.csv": "name,town\nBank,Leeds\n"}))
    write({"list.csv": LOGINS})
    eventually(lambda: client.listed()["notes"]["skipped"] == 1)
    assert (client.files(), client.sources("bank")) == ({}, [])
    write({"list.csv": "name,town\nBank,York\n"})
    eventually(lambda: client.sources("york"))
    assert client.http.get("/api/collections/notes/skipped").json() == {
        "skipped": [],
        "total": 0,
        "by_reason": {},
    }


def test_uploads_are_checked_too_and_a_long_document_loses_only_its_passwords(knowledge):
    client = knowledge()
    rows = "".join(f"| Printer {n} | hunter2{n} |\n" for n in range(3))
    client.upload({"logins.csv": LOGINS, "office.md": f"{PROSE}\n\n| Device | Password |\n| - | - |\n{rows}"})
    client.settled()
    files = client.files()
    assert "holds passwords" in files["logins.csv"]["error"]
    assert files["office.md"]["warnings"] == ["A table's passwords were left out."]
    text = client.http.get("/api/collections/notes/text?source=office.md").json()["text"]
    assert "Printer 2" in text and "hunter" not in text
    assert client.sources("Tr0ub4dor") == []


@pytest.mark.parametrize(("name", "content"), [("logins.csv", LOGINS), (".env", "BANK=Tr0ub4dor")])
def test_the_user_can_include_a_secret_and_leave_it_out_again(cli, write, name, content):
    def is_found():
        return "Tr0ub4dor" in cli("docs", "search", "bank").stdout

    assert "docs include notes FILE" in cli("docs", "add", write({name: content, "a.md": PROSE})).stderr
    assert cli("docs", "include", "notes", name).returncode == 0
    cli("docs", "add", write({name: content + "\n"}))
    assert is_found()
    assert f"passwords or keys): {name}" in cli("docs", "exclude", "notes", name).stderr
    assert not is_found()
    assert "no file 'a.md' as a secret" in cli("docs", "include", "notes", "a.md").stderr


def test_including_an_upload_does_not_include_its_replacement(knowledge):
    client = knowledge()
    client.upload({"logins.csv": LOGINS})
    client.settled()
    for included in (True, False, True):
        client.http.post(
            "/api/collections/notes/secrets", json={"source": "logins.csv", "included": included}
        )
        client.settled()
        assert bool(client.sources("Tr0ub4dor")) == included
    client.upload({"logins.csv": LOGINS.replace("Tr0ub4dor", "Hunt3rxyz")}, replace=True)
    client.settled()
    assert client.sources("Hunt3rxyz") == []
