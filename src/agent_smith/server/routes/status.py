"""Whether the server is up, and how it was started."""

from dataclasses import dataclass

from fastapi import APIRouter
from sqlalchemy import select

from agent_smith import __version__
from agent_smith.errors import NotReadyError
from agent_smith.server.context import CurrentApp, CurrentCaller

router = APIRouter()


@dataclass(frozen=True, slots=True)
class Status:
    version: str
    data_dir: str | None  # not for members
    database: str | None  # the same; None with SQLite
    offline: bool
    web_allowed: bool
    documents_allowed: bool
    operator: bool
    profile: str | None  # the one that the caller's key is bound to


@router.get("/healthz")
async def health() -> dict[str, str]:
    return {"status": "ok"}


@router.get("/readyz")
def readiness(app: CurrentApp) -> dict[str, str]:
    """503 while the database cannot be reached, or a new replica is building its search indexes."""
    app.database.fetch(select(1))
    if not app.library.is_ready():
        raise NotReadyError("The search indexes are being built.")
    return {"status": "ready"}


@router.get("/api/status")
async def status(app: CurrentApp, caller: CurrentCaller) -> Status:
    config = app.config
    return Status(
        __version__,
        str(app.data_dir) if caller.operator else None,
        app.database.name if caller.operator and config.database else None,
        config.offline,
        config.web_allowed,
        config.knowledge.enabled,
        caller.operator,
        caller.profile,
    )
