"""A stand-in for huggingface.co: model info, file lists, and downloads by range through a redirect."""

import asyncio
import hashlib

from aiohttp import web

from tests.support.loopback import LoopbackServer

REVISION = "0123456789abcdef0123456789abcdef01234567"


class HubStandIn(LoopbackServer):
    def __init__(self):
        super().__init__(
            [
                web.get("/api/models/{owner}/{name}", self._info),
                web.get("/api/models/{owner}/{name}/revision/{revision}", self._info),
                web.get("/api/models/{owner}/{name}/tree/{revision}", self._tree),
                web.get("/{owner}/{name}/resolve/{revision}/{file:.+}", self._resolve),
                web.get("/stored/{owner}/{name}/{file:.+}", self._download),
            ]
        )
        self.repositories = {}  # by name, the bytes of each path
        self.downloads = []  # each file's path, and the byte that it was asked for from
        self.stalling = self.cutting = self.damaging = False  # half-way through a large file

    def publish(self, name, folder):
        self.repositories[name] = {file.name: file.read_bytes() for file in folder.iterdir()}

    def _files(self, request):
        if (files := self.repositories.get("{owner}/{name}".format(**request.match_info))) is None:
            raise web.HTTPUnauthorized(headers={"x-error-message": "Invalid username or password."})
        return files

    async def _info(self, request):
        self._files(request)
        name = "{owner}/{name}".format(**request.match_info)
        return web.json_response({"id": name, "sha": REVISION, "cardData": {"license": "apache-2.0"}})

    async def _tree(self, request):
        entries = []
        for path, data in self._files(request).items():
            git = hashlib.sha1(b"blob %d\0%s" % (len(data), data)).hexdigest()
            entries.append({"type": "file", "path": path, "size": len(data), "oid": git})
            if path.endswith((".gguf", ".safetensors")):
                digest = hashlib.sha256(data).hexdigest()
                entries[-1]["lfs"] = {"oid": digest, "size": len(data), "pointerSize": 134}
        return web.json_response(entries)

    async def _resolve(self, request):
        raise web.HTTPFound("/stored/{owner}/{name}/{file}".format(**request.match_info))

    async def _download(self, request):
        path, start = request.match_info["file"], request.http_range.start or 0
        self.downloads.append((path, start))
        data = self._files(request)[path][start:]
        response = web.StreamResponse(status=206 if "range" in request.headers else 200)
        response.content_length = len(data)
        await response.prepare(request)
        half = len(data) // 2
        await response.write(data[:half])
        if path.endswith((".gguf", ".safetensors")):
            while self.stalling:  # noqa: ASYNC110 - it is set from another thread
                await asyncio.sleep(0.02)
            if self.cutting:
                request.transport.close()
                return response
            if self.damaging:
                data = data[:-1] + bytes([data[-1] ^ 1])
        await response.write(data[half:])
        return response
