"""A running server as the holder of one key sees it."""

import copy
from contextlib import closing

import httpx2

from agent_smith.access import AccessKeys
from tests.support.loopback import eventually
from tests.support.stores import open_store


def make_key(data_dir, name, profile=None, *, operator=False):
    """What `agent-smith keys create` does, without the time that a process takes to start."""
    with closing(open_store(data_dir)) as database:
        return AccessKeys(database).create(name, profile or name, operator=operator)


def holding(server, key):
    """The same helpers as the server has, with this key."""
    holder = copy.copy(server)
    holder.key = key
    headers = {"authorization": f"Bearer {key}"}
    holder.http = httpx2.Client(base_url=server.url, headers=headers, timeout=120, trust_env=False)
    return holder


def collections(holder):
    return {one["name"]: one for one in holder.http.get("/api/collections").json()["collections"]}


def at_rest(holder):
    """The collections, at a moment when none is being looked over again, as may happen at any time."""
    return eventually(
        lambda: (
            (found := collections(holder)) and not any(one["progress"] for one in found.values()) and found
        )
    )


def upload(holder, name, text, file="notes.md"):
    holder.http.post(f"/api/collections/{name}/upload", files={"files": (file, text)}).raise_for_status()
    return _indexed(holder, name)


def add_folder(holder, name, folder, *, shared=False):
    holder.http.post(f"/api/collections/{name}/folders", json={"path": str(folder)}).raise_for_status()
    if shared:
        holder.http.patch(f"/api/collections/{name}", json={"shared": True}).raise_for_status()
    return _indexed(holder, name)


def _indexed(holder, name):
    return eventually(lambda: (one := collections(holder)[name])["chunks"] and not one["progress"] and one)
