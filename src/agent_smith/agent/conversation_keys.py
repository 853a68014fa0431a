"""The key by which a load balancer keeps a conversation on the model server that has its cache."""

import asyncio
import hmac
import json
from contextlib import suppress
from secrets import token_hex
from time import monotonic

from agent_smith.agent.events import TurnRequest
from agent_smith.errors import StoreError
from agent_smith.messages import Attachment, Image, Text
from agent_smith.providers.base import Model
from agent_smith.store.database import SETTINGS, Database
from agent_smith.store.settings import current_setting, read_setting, write_setting

_SETTING = "conversation_key_secret"
_MAX_AGE = 60.0  # seconds; a restore may bring another secret, and all replicas must come to agree
_ENDS = 4096  # characters


class ConversationKeys:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._secret = token_hex(32)  # until the store's is read
        self._expires = 0.0

    async def of(self, request: TurnRequest, model: Model) -> str:
        """Signed, so that a proxy's log cannot confirm a guess at the text. A remote model gets none."""
        if model.remote:
            return ""
        if monotonic() >= self._expires:
            with suppress(StoreError):  # a full disk may cost a cache, but not the answer
                self._secret = await asyncio.to_thread(self._stored_secret)
                self._expires = monotonic() + _MAX_AGE
        name = request.conversation_id or request.prompt_cache_key or _opening(request)
        signed = json.dumps([request.profile, name]).encode()
        return hmac.digest(self._secret.encode(), signed, "sha256")[:16].hex()

    def _stored_secret(self) -> str:
        if secret := current_setting(self._database, _SETTING):
            return str(secret)
        with self._database.write(SETTINGS, _SETTING) as connection:
            secret = read_setting(connection, _SETTING, self._secret)  # another replica may have been first
            write_setting(connection, _SETTING, secret)
        return str(secret)


def _opening(request: TurnRequest) -> list[tuple[int, str, str]]:
    """The first user message. Each part is known by its length and ends, so a large file costs no time."""
    parts = next((message.parts for message in request.messages if message.role == "user"), ())
    texts = [part.text for part in parts if isinstance(part, Text | Attachment)]
    texts += [part.data for part in parts if isinstance(part, Image)]
    return [(len(text), text[:_ENDS], text[-_ENDS:]) for text in texts]
