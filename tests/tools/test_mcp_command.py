"""`agent-smith mcp`, as the SDK's client sees it."""

import asyncio
import os

import pytest
from mcp import Client, StdioServerParameters

from tests.support.files import write_files


@pytest.fixture
def connect(command):
    def client(*args):
        program, *arguments = command("mcp", *args)
        return Client(StdioServerParameters(command=program, args=arguments, env=dict(os.environ)))

    return client


def test_it_serves_documents_and_one_profiles_memory(connect, cli, tmp_path):
    (tmp_path / "boiler.md").write_text("# Boiler\n\nThe boiler pressure must be 1.4 bar.")
    cli("--ingest", "--collection", "house", "--source", tmp_path / "boiler.md", "--share")
    cli("memory", "add", "My parrot is called Bartolo")

    async def use():
        async with connect("--profile", "work") as client:

            async def call(tool, fails=False, **arguments):
                result = await client.call_tool(tool, arguments)
                assert result.is_error is fails
                return result.content[0].text

            assert await call("list_collections") == "house: 1 passage"
            found = await call("search_docs", query="boiler pressure")
            assert ("house > boiler.md" in found, "1.4 bar" in found) == (True, True)
            assert "garage" in await call("search_docs", fails=True, query="boiler", collections=["garage"])
            assert "empty" in await call("remember", fails=True, text=" ")
            await call("remember", text="The office parrot is called Quetzalina")
            await call("remember", text="Always answer in French")
            assert "(preference" in await call("search_memory", query="French", k=1)
            recalled = await call("search_memory", query="parrot")
            assert ("Quetzalina" in recalled, "Bartolo" in recalled) == (True, False)

    asyncio.run(use())
    assert "Quetzalina" in cli("memory", "list", "--profile", "work").stdout


def test_it_lists_and_reads_the_profiles_files(connect, cli, tmp_path):
    files = {f"logs/{n:03}.txt": f"Entry {n}" for n in range(205)}
    files |= {"a/plan.md": "Dig the pond.", "b/plan.md": "Fill the ponds. " * 1300 + "TheEnd"}
    write_files(tmp_path / "farm", files)
    (tmp_path / "diary.md").write_text("Private pond thoughts.")
    cli("docs", "add", tmp_path / "farm")
    cli("docs", "add", tmp_path / "diary.md", "--profile", "other")

    async def use():
        async with connect() as client:

            async def call(tool, fails=False, **arguments):
                result = await client.call_tool(tool, arguments)
                assert result.is_error is fails
                return result.content[0].text

            listed = await call("list_docs")
            assert listed.startswith("Files: 207\n")
            assert "7 more files: call again with offset=200" in listed
            assert "logs/204.txt" in await call("list_docs", offset=200)
            assert (await call("list_docs", mentioning="pond")).startswith("Files: 2\n")
            assert (await call("list_docs", folder="a/")).startswith("Files: 1\nfarm: a/plan.md (changed ")
            assert await call("list_docs", changed_since="2999-01-01") == "Files: 0"
            assert await call("read_doc", path="a/plan.md") == "Dig the pond."
            assert "offset=20000" in await call("read_doc", path="b/plan.md")
            assert (await call("read_doc", path="b/plan.md", offset=20_000)).endswith("TheEnd")
            assert "farm: a/plan.md; farm: b/plan.md" in await call("read_doc", fails=True, path="plan.md")
            assert "no pages" in await call("read_doc", fails=True, path="a/plan.md", page=2)
            for path in ("diary.md", str(tmp_path / "diary.md"), "../diary.md"):
                assert "No file called" in await call("read_doc", fails=True, path=path)

    asyncio.run(use())


def test_read_only_offers_no_way_to_write(connect):
    async def names():
        async with connect("--read-only") as client:
            return [tool.name for tool in (await client.list_tools()).tools]

    assert asyncio.run(names()) == [
        "search_docs",
        "list_collections",
        "list_docs",
        "read_doc",
        "query_table",
        "search_memory",
    ]
