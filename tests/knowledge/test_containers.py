"""Each mail of a mailbox, and each file of a zip, is a document of its own."""

import pytest

from tests.readers.mail_samples import mail, mailbox
from tests.readers.samples import pdf, text_at, zipped
from tests.support.loopback import eventually

OFFER = "Dear Bob,\n\nThe oak staircase comes to 6,180 pounds, fitted and oiled.\n\nWhen shall we start?"
QUOTED = "> Dear Bob,\n>\n> The oak staircase comes to 6,180\n> pounds, fitted and oiled.\n\nToo dear.\n\n"
FIRST = mail("Stair", OFFER, key="1")
REPLY = mail("Re: Stair", f"{QUOTED}> When shall we start?\n\nIn June.", key="2", answers="1")
BELOW = mail(
    "RE: Stair", f"Agreed.\n\nFrom: Ann\nSent: Friday\n\n{OFFER} NOT BEFORE MAY", key="3", answers="1"
)


def holding(client, words):
    results = client.search(words, k=50)["results"]
    return sorted({one["chunk"]["source"] for one in results if words in one["chunk"]["text"]})


def test_quoted_mail_is_indexed_once_in_whatever_order_it_comes(knowledge, write):
    client = knowledge()
    folder = write({"a.eml": REPLY, "b.eml": BELOW})
    client.add(folder)
    assert holding(client, "6,180") == ["a.eml", "b.eml"]
    write({"c.eml": FIRST})
    eventually(lambda: holding(client, "6,180") == ["c.eml"])
    assert [holding(client, one) for one in ("Too dear", "In June", "BEFORE MAY")] == [["a.eml"]] * 2 + [
        ["b.eml"]
    ]
    assert "6,180" in client.texts()["a.eml"]
    (folder / "c.eml").unlink()
    eventually(lambda: holding(client, "6,180") == ["a.eml", "b.eml"])


def test_a_mailbox_that_changes_keeps_its_other_mails_as_they_are(knowledge, write):
    plan = mail(
        "Plan", "Attached.", key="4", files={"plan.pdf": pdf("", text_at(72, 72, "Thirteen treads."))}
    )
    client = knowledge()
    client.add(write({"all.mbox": mailbox(REPLY, FIRST, plan)}))
    assert holding(client, "6,180") == ["all.mbox/2024-03-15 Stair.eml"]
    treads = client.best("treads")
    assert (treads["source"], treads["page"]) == ("all.mbox/2024-03-15 Plan.eml/plan.pdf", 2)
    write({"all.mbox": mailbox(FIRST, plan, mail("Paid", "By cheque.", key="5"))})
    eventually(lambda: holding(client, "cheque") and not holding(client, "Too dear"))
    assert client.best("treads") == treads
    assert len(client.files()) == 5


@pytest.mark.parametrize("how", ["upload", "folder"])
def test_a_zips_secrets_stay_out_and_its_files_go_with_it(knowledge, write, how):
    logins = "name,url,username,password\nBank,https://bank.test,ann,Tr0ub4dor&3\n"
    files = {"a.zip": zipped({"docs/b.md": "Herons wade.", "logins.csv": logins})}
    client = knowledge()
    client.upload(files) if how == "upload" else client.add(write(files))
    client.settled()
    listed = client.files()
    assert (client.sources("herons"), client.sources("Tr0ub4dor")) == (["a.zip/docs/b.md"], [])
    assert (listed["a.zip/logins.csv"]["secret"], listed["a.zip/docs/b.md"]["removable"]) == (
        "left_out",
        False,
    )
    choice = {"source": "a.zip/logins.csv", "included": True}
    client.http.post("/api/collections/notes/secrets", json=choice).raise_for_status()
    eventually(lambda: client.sources("Tr0ub4dor"))
    if how == "upload":
        client.http.delete(f"/api/collections/notes/files/{listed['a.zip']['id']}").raise_for_status()
    else:
        (write({}) / "a.zip").rename(write({}) / "a.bin")
    eventually(lambda: not client.files() and not client.sources("herons"))


def test_a_command_notices_that_a_cited_zip_has_changed(cli, write):
    cli("docs", "add", write({"a.zip": zipped({"b.md": "Herons wade."})}))
    write({"a.zip": zipped({"b.md": "Herons fly."})})
    assert "Herons fly." in cli("docs", "search", "herons").stdout


def test_files_that_are_no_documents_are_counted_as_left_out(cli, write):
    folder = write({"notes": "Herons wade.", "tool": b"\x7fELF" + bytes(9000), "cat.heic": "x"})
    said = cli("docs", "add", folder).stderr
    assert "from 1 file (" in said and "0 failed" in said
    assert "2 left out (format cannot be read): " in said


def test_a_piped_pdf_is_read(cli, ollama):
    done = cli("--prompt", "How many?", stdin=pdf(text_at(72, 72, "Thirteen treads.")))
    assert done.returncode == 0, done.stderr
    assert "Thirteen treads." in str(ollama.chats[-1]) and "%PDF" not in str(ollama.chats[-1])
