"""The product gives up on slow parts within a second or two. On a loaded machine every part is that slow."""

DEADLINES = {
    "agent_smith.agent.evidence.summaries.PATIENCE": 3600,
    "agent_smith.providers.embedders.served._SECONDS": {"query": 30, "document": 120},
    "agent_smith.knowledge.index.shard._PATIENCE": 30,
    "agent_smith.knowledge.library._CATCH_UP": 30,
    "agent_smith.memory.indexes._PATIENCE": 30,
    "agent_smith.providers.listing.PATIENCE": 30,
    "agent_smith.websearch.search.DEADLINE_SECONDS": 30,
    "agent_smith.server.sse._JSON_STATUS_SECONDS": 3000,
}


def stretch_deadlines(monkeypatch):
    for name, value in DEADLINES.items():
        monkeypatch.setattr(name, value)
