"""Prometheus's scrape."""

import asyncio
import importlib

from fastapi import APIRouter, Request
from fastapi.responses import PlainTextResponse

from agent_smith.server.context import CurrentApp

router = APIRouter()


@router.get("/metrics", response_class=PlainTextResponse)
async def metrics(app: CurrentApp, request: Request) -> PlainTextResponse:
    await asyncio.to_thread(importlib.import_module, "agent_smith.server.metrics")  # slow, once
    from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, PROCESS_COLLECTOR, generate_latest

    from agent_smith.server.metrics import Exporter

    # On the event loop, like everything that counts, so the totals stand still meanwhile.
    text = generate_latest(Exporter(app.agent.metrics, request.app.state.access))
    text += await asyncio.to_thread(generate_latest, PROCESS_COLLECTOR)  # it reads /proc
    return PlainTextResponse(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)
