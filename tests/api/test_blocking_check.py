"""The check that every `serve` test runs under."""

import pytest

from agent_smith.access import AccessKeys
from agent_smith.server.access import Access


@pytest.mark.parametrize(
    ("call", "said"), [(AccessKeys.in_use, "looks at a file"), (AccessKeys.valid, "database")]
)
def test_a_blocking_call_on_the_event_loop_is_found(serve, monkeypatch, call, said):
    server = serve()

    async def blocking(_access):
        return bool(call(server.app.keys))

    monkeypatch.setattr(Access, "locked", blocking)
    assert server.http.get("/api/status").status_code == 200
    findings = [server.blocked.pop(place) for place in list(server.blocked)]
    assert any(said in finding and "access.py" in finding for finding in findings)
