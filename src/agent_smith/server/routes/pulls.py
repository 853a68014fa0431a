"""Getting and removing models, for the page's Models screen and its first run."""

import asyncio
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, StringConstraints

from agent_smith.providers.builtin.installed import installed_models, remove_model
from agent_smith.providers.builtin.recommended import RECOMMENDED, RecommendedModel, recommended_here
from agent_smith.providers.pulls import PullState
from agent_smith.server.context import CurrentApp

router = APIRouter(prefix="/api")


class Pull(BaseModel):
    model: Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[^\x00]+$", max_length=1000)]


@dataclass(frozen=True, slots=True)
class InstalledRow:
    name: str
    source: str
    size: int
    licence: str | None


@dataclass(frozen=True, slots=True)
class BuiltinModelList:
    installed: list[InstalledRow]
    offered: list[RecommendedModel]
    recommended: str  # the name of the offered one that suits this machine


@router.get("/pulls")
async def list_pulls(app: CurrentApp) -> list[PullState]:
    return await app.catalogue.pulls.states(list(app.catalogue.listings))


@router.post("/providers/{name}/pull")
async def start_pull(name: str, pull: Pull, app: CurrentApp) -> list[PullState]:
    app.catalogue.provider(name)
    await app.catalogue.pulls.start(app.catalogue.listings[name], pull.model)
    return await list_pulls(app)


@router.delete("/providers/{name}/pull")
async def cancel_pull(name: str, app: CurrentApp) -> list[PullState]:
    await app.catalogue.pulls.dismiss(name)
    return await list_pulls(app)


@router.get("/builtin-models")
def list_builtin_models() -> BuiltinModelList:
    installed = [InstalledRow(one.name, one.source, one.size, one.licence) for one in installed_models()]
    return BuiltinModelList(installed, list(RECOMMENDED), recommended_here().name)


@router.delete("/builtin-models/{name}")
async def remove_builtin_model(name: str, app: CurrentApp) -> BuiltinModelList:
    await app.catalogue.provider("builtin").unload(name)
    await asyncio.to_thread(remove_model, name)
    return await asyncio.to_thread(list_builtin_models)
