"""`agent-smith mcp`, as the SDK's client sees it."""

import asyncio
import os

import pytest
from mcp import Client, StdioServerParameters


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

            assert await call("list_collections") == "house: 1 passages"
            found = await call("search_docs", query="boiler pressure")
            assert ("house > boiler.md" in found, "1.4 bar" in found) == (True, True)
            assert "garage" in await call("search_docs", fails=True, query="boiler", collections=["garage"])
            assert "empty" in await call("remember", fails=True, text=" ")
            await call("remember", text="The office parrot is called Quetzalina")
            recalled = await call("search_memory", query="parrot")
            assert ("Quetzalina" in recalled, "Bartolo" in recalled) == (True, False)

    asyncio.run(use())
    assert "Quetzalina" in cli("memory", "list", "--profile", "work").stdout


def test_read_only_offers_no_way_to_write(connect):
    async def names():
        async with connect("--read-only") as client:
            return [tool.name for tool in (await client.list_tools()).tools]

    assert asyncio.run(names()) == ["search_docs", "list_collections", "search_memory"]
