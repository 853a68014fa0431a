"""What every package must do, with nothing of the checkout, the PATH or the user's home to lean on."""

import json
import re
import subprocess
from contextlib import contextmanager

import httpx2
import psutil

from tests.readers import mail_samples, samples
from tests.support import tiny_model
from tests.support.ollama import OllamaStandIn

# Each needs a library that is imported on first use.
MORE_FORMATS = {
    "a.msg": mail_samples.outlook_mail("Stair", "Oak.", {}),
    "a.rtf": r"{\rtf1 Ash.}",
    "a.vcf": "BEGIN:VCARD\nVERSION:3.0\nFN:Elm Works\nTEL:1\nEND:VCARD\n",
    "a.ics": "BEGIN:VCALENDAR\nBEGIN:VEVENT\nDTSTART;TZID=Europe/Oslo:20260302T093000\n"
    "END:VEVENT\nEND:VCALENDAR\n",
}


def bare_environment(home):
    return {"HOME": str(home), "PATH": str(home / "no-programs")}


def run(program, home, *arguments):
    done = subprocess.run(
        [program, "--offline", *arguments],
        cwd=home,
        env=bare_environment(home),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def said_until_up(output):
    """What a server has printed by the time it listens, and its address."""
    said = ""
    while not (url := re.search(r"is at (http://\S+)", said)):
        said += (line := output.readline())
        assert line, said
    return said, url[1]


@contextmanager
def serving(program, home, *arguments):
    command = [program, "--offline", "--serve", "--addr", "127.0.0.1:0", *arguments]
    environment = bare_environment(home)
    with subprocess.Popen(command, cwd=home, env=environment, stderr=subprocess.PIPE, text=True) as server:
        try:
            _, url = said_until_up(server.stderr)
            with httpx2.Client(base_url=url, trust_env=False, timeout=120) as http:
                yield http, psutil.Process(server.pid)
        finally:
            server.terminate()
            server.communicate()
    assert server.returncode == 0


def main_job(program, home, *, has_embedder):
    """Returns the files that the server had mapped into memory."""
    notes = home / "notes"
    notes.mkdir()
    (notes / "parking.pdf").write_bytes(samples.pdf(samples.text_at(72, 72, "Visitors park in bays 4 to 9.")))
    (notes / "pets.docx").write_bytes(samples.docx(samples.para("Dogs are welcome on Fridays.")))
    (notes / "menu.csv").write_bytes("dish,price\ncrème brûlée,7\n".encode("cp1252"))
    (home / "more.zip").write_bytes(samples.zipped(MORE_FORMATS))
    with OllamaStandIn() as ollama:
        settings = {"providers": {"ollama": {"base_url": ollama.url}}}
        settings["knowledge"] = {"embedder": "builtin" if has_embedder else "none"}
        (home / "config.yaml").write_text(json.dumps(settings))
        config = ("--config", "config.yaml")

        run(program, home, *config, "--ingest", "--collection", "notes", "--source", notes)
        run(program, home, *config, "--ingest", "--collection", "more", "--source", home / "more.zip")
        files = json.loads(run(program, home, *config, "docs", "list", "more", "--json"))
        assert sum(file["source"].startswith("more.zip/") and file["chunks"] > 0 for file in files) == len(
            MORE_FORMATS
        )
        ollama.script("In bays 4 to 9 [1].")
        assert "In bays 4 to 9" in run(program, home, *config, "--prompt", "Where do visitors park?")
        assert "Visitors park in bays 4 to 9." in ollama.last_question
        assert "fault" not in run(program, home, *config, "doctor").split()
        run(program, home, "restore", run(program, home, "backup").strip())

        assert not run(program, home, "models", "list")
        tiny_model.write_safetensors(home / "tiny")
        assert run(program, home, "models", "pull", home / "tiny") == "builtin/tiny\n"

        with serving(program, home, *config) as (http, process):
            _check_page(http)
            _check_documents(http, has_embedder)
            ollama.script("On Fridays [1].")
            question = {"role": "user", "content": "When are dogs welcome?"}
            reply = http.post("/v1/chat/completions", json={"messages": [question]}).json()
            assert reply["choices"][0]["message"]["content"] == "On Fridays [1]."
            assert reply["grounding"]["sources"][0]["source"] == "pets.docx"
            reply = http.post("/v1/chat/completions", json={"model": "builtin/tiny", "messages": [question]})
            assert tiny_model.ANSWER in reply.text
            return {
                area.path
                for part in (process, *process.children(recursive=True))
                for area in part.memory_maps()
            }


def _check_page(http):
    assets = re.findall(r'(?:src|href)="\.(/assets/[^"]+)"', http.get("/").text)
    assert any(asset.endswith(".js") for asset in assets)
    assert {http.get(asset).status_code for asset in assets} == {200}


def _check_documents(http, has_embedder):
    def best(query, collection):
        found = http.post("/v1/rag/search", json={"query": query, "collection": [collection]}).json()
        return found["results"][0]["chunk"]

    assert "crème brûlée" in best("dish price", "notes")["text"]
    assert "goroutine" in best("goroutine", "go-lang")["text"].lower()
    if has_embedder:
        rows = {row["name"]: row for row in http.get("/api/collections").json()["collections"]}
        assert (rows["notes"]["embedded"], rows["notes"]["dim"]) == (rows["notes"]["chunks"], 384)
        assert best("puppy", "notes")["source"] == "pets.docx"  # no word in common
