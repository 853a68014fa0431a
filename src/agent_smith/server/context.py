"""What routes ask for by annotation."""

from typing import Annotated

from fastapi import Depends, Query, Request

from agent_smith.access import Caller
from agent_smith.app import App


async def app_of(request: Request) -> App:
    app: App = request.app.state.app
    return app


async def caller_of(request: Request) -> Caller:
    caller: Caller = request.scope["caller"]  # the guard's finding
    return caller


async def _profile(request: Request, profile_id: Annotated[str, Query(max_length=200)] = "") -> str:
    return (await caller_of(request)).profile_for(profile_id)


CurrentApp = Annotated[App, Depends(app_of)]
CurrentCaller = Annotated[Caller, Depends(caller_of)]
Profile = Annotated[str, Depends(_profile)]
