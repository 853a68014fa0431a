"""Drives the document routes as the page and API clients do."""

from tests.support.loopback import eventually


class KnowledgeClient:
    def __init__(self, server):
        self.server = server
        self.http = server.http

    def listed(self):
        return {one["name"]: one for one in self.http.get("/api/collections").json()["collections"]}

    def settled(self, name="notes"):
        return eventually(lambda: (one := self.listed().get(name)) and not one["progress"] and one, 120)

    def add(self, folder, name="notes"):
        self.http.post(f"/api/collections/{name}/folders", json={"path": str(folder)}).raise_for_status()
        return self.settled(name)

    def upload(self, files, name="notes", **params):
        """`files` maps names to contents, or lists them in pairs."""
        parts = [("files", pair) for pair in (files.items() if isinstance(files, dict) else files)]
        return self.http.post(f"/api/collections/{name}/upload", files=parts, params=params)

    def texts(self, name="notes"):
        path = f"/api/collections/{name}/text"
        return {
            one: self.http.get(path, params={"source": one}).json()["text"].strip()
            for one in self.files(name)
        }

    def files(self, name="notes"):
        return {
            file["source"]: file for file in self.http.get(f"/api/collections/{name}/files").json()["files"]
        }

    def search(self, query, *earlier, **fields):
        history = [{"role": "user", "content": asked} for asked in earlier]
        response = self.http.post("/v1/rag/search", json={"query": query, "history": history, **fields})
        assert response.status_code == 200, response.text
        return response.json()

    def best(self, query, *earlier, **fields):
        return self.search(query, *earlier, **fields)["results"][0]["chunk"]

    def sources(self, query, **fields):
        return [result["chunk"]["source"] for result in self.search(query, **fields)["results"]]
