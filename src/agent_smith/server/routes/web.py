"""The profile's choice about searching the web."""

from fastapi import APIRouter

from agent_smith.server.context import CurrentApp, Profile
from agent_smith.server.routes.conversations import StrictBody
from agent_smith.websearch.choice import WebChoice

router = APIRouter(prefix="/api/web")


class WebSettings(StrictBody):
    choice: WebChoice


@router.get("")
def read_web_settings(app: CurrentApp, profile: Profile) -> WebSettings:
    return WebSettings(choice=app.web_choices.saved(profile))


@router.patch("")
def change_web_settings(app: CurrentApp, profile: Profile, body: WebSettings) -> WebSettings:
    app.web_choices.save(profile, body.choice)
    return body
