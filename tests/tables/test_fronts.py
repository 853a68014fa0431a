"""Tables are computed in every front, from attachments as from collections."""

import asyncio
import base64
import os

import pytest
from mcp import Client, StdioServerParameters

from agent_smith.knowledge.tables import engine
from agent_smith.knowledge.tables.queries import tables_of
from agent_smith.knowledge.tables.records import QueryError
from tests.support.page_client import Chat, text_of
from tests.support.team import upload
from tests.tables.conftest import LOANS, rows
from tests.turn.test_read_ahead import type_a_draft

LARGE = "Sensor,Site,Reading\n" + "".join(f"S{n},{('Roof', 'Cellar')[n % 2]},{n}.5\n" for n in range(3000))


def test_a_large_attachment_is_counted_in_a_later_turn(serve):
    server = serve()
    file = server.http.post("/api/attachments/upload", files={"file": ("sensors.csv", LARGE)}).json()
    chat = Chat(server)
    chat.ask(
        [
            {"type": "attachment", "name": file["name"], "text": file["text"]},
            {"type": "text", "text": "Hello"},
        ]
    )
    assert rows(text_of(chat.ask("How many rows are there?"))) == [["3,000"]]
    assert rows(text_of(chat.ask("What is the reading of S2999?"))) == [["S2999", "2,999.5"]]


def test_the_api_computes_from_a_file_and_from_a_paste(serve):
    server, question = serve(), "How many loans are overdue?"
    data = f"data:text/csv;base64,{base64.b64encode(LOANS.encode()).decode()}"
    parts = [
        {"type": "file", "file": {"filename": "loans.csv", "file_data": data}},
        {"type": "text", "text": question},
    ]
    for content in (parts, f"{question}\n\n{LOANS}"):
        body = server.ask([{"role": "user", "content": content}])
        assert rows(body["choices"][0]["message"]["content"]) == [["2"]]
        assert "COUNT(*)" in body["grounding"]["sources"][0]["text"]


def test_a_program_that_wants_json_gets_the_result_as_evidence(serve, ollama):
    server = serve()
    upload(server, "desk", LOANS, "loans.csv")
    ollama.script('{"sum": 67.75}')
    fields = {"collections": ["desk"], "response_format": {"type": "json_object"}}
    body = server.ask("What is the total revenue from novels?", **fields)
    assert body["choices"][0]["message"]["content"] == '{"sum": 67.75}'
    assert "| 67.75 |" in ollama.last_question


def test_the_terminal_computes_from_piped_input(cli):
    assert rows(cli("--prompt", "What is the total reading per site?", stdin=LARGE).stdout) == [
        ["Cellar", "2,250,750"],
        ["Roof", "2,249,250"],
    ]


def test_a_draft_asks_the_model_for_no_query(serve, ollama):
    server = serve()
    upload(server, "desk", LOANS, "loans.csv")
    type_a_draft(server, "How many loans are above the average total?")
    assert (ollama.chats, ["format" in request for request in ollama.read_aheads]) == ([], [False])


def test_a_table_stays_with_its_profile_and_from_a_hosted_model(cli, serve, openai_server, tmp_path):
    (tmp_path / "loans.csv").write_text(LOANS)
    cli("docs", "add", tmp_path / "loans.csv", "--profile", "one")
    server = serve(
        {"providers": {"openai": {"base_url": f"{openai_server.url}/v1", "api_key": "k", "remote": True}}}
    )
    hosted = next(
        model["id"] for model in server.http.get("/v1/models").json()["data"] if "openai/" in model["id"]
    )
    answers = [
        server.ask("How many loans are overdue?", **fields)["choices"][0]["message"]["content"]
        for fields in ({"profile_id": "one"}, {"profile_id": "two"}, {"profile_id": "one", "model": hosted})
    ]
    assert list(map(rows, answers)) == [[["2"]], [], []]


def test_a_query_can_only_read_its_tables(loans, tmp_path):
    tables = tables_of(loans.smith._app.library, "loans.csv")
    (other := tmp_path / "other.csv").write_text("a\n1\n")
    for query in (
        f"SELECT * FROM read_csv('{other}')",
        f"SELECT * FROM loans, '{other}'",
        f"COPY loans TO '{tmp_path}/out.csv'",
        "SELECT 1 FROM loans; DROP TABLE loans",
        "UPDATE loans SET total = 0",
        "SET enable_external_access = true",
        "SELECT getenv('HOME') FROM loans",
        "SELECT repeat(loan, 2000000000) FROM loans",
        "WITH RECURSIVE n AS (SELECT 1 FROM loans UNION ALL SELECT * FROM n) SELECT * FROM n",
        "SELECT (((",
    ):
        with pytest.raises(QueryError):
            tables.query(query)
    assert tables.query("SELECT SUM(copies) FROM loans").rows == [(24,)]
    assert not (tmp_path / "out.csv").exists()


def test_a_slow_query_is_ended(loans, monkeypatch):
    monkeypatch.setattr(engine, "SECONDS", 0.2)
    names = [f"t{n}" for n in range(14)]
    query = f"SELECT MAX({' * '.join(f'{name}.total' for name in names)}) FROM loans {', loans '.join(names)}"
    with pytest.raises(QueryError, match="took over"):
        tables_of(loans.smith._app.library, "loans.csv").query(query)


def test_mcp_clients_can_query(command, cli, tmp_path):
    (tmp_path / "loans.csv").write_text(LOANS)
    cli("docs", "add", tmp_path / "loans.csv")
    program, *arguments = command("mcp", "--read-only")

    async def use():
        async with Client(
            StdioServerParameters(command=program, args=arguments, env=dict(os.environ))
        ) as client:
            calls = [
                {},
                {"sql": "SELECT MAX(total) FROM loans"},
                {"sql": "DROP TABLE loans"},
                {"path": "x.csv"},
            ]
            return [await client.call_tool("query_table", {"path": "loans.csv", **call}) for call in calls]

    columns, result, change, absent = asyncio.run(use())
    assert "copies BIGINT" in columns.content[0].text
    assert rows(result.content[0].text) == [["1,200"]]
    assert (change.is_error, absent.is_error) == (True, True)
    assert "These have: loans.csv" in absent.content[0].text
