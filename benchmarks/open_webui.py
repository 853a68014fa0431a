"""Open WebUI as the peer in a comparison: its defaults, but offline and with no sign-in."""

import sys
from contextlib import contextmanager
from pathlib import Path

from harness import ENVIRONMENT, free_port, running
from huggingface_hub import snapshot_download

_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"


@contextmanager
def open_webui(environment, data_dir, ollama_url):
    """`environment` is the virtual environment that it is installed in."""
    port = free_port()
    Path(data_dir).mkdir(parents=True, exist_ok=True)
    settings = {
        "DATA_DIR": str(data_dir),
        "OFFLINE_MODE": "true",
        "WEBUI_AUTH": "False",
        "ENABLE_OPENAI_API": "False",
        "ENABLE_PERSISTENT_CONFIG": "False",
        # Its default model, which it cannot fetch itself when offline.
        "RAG_EMBEDDING_MODEL": snapshot_download(
            _EMBEDDER, allow_patterns=["*.json", "*.txt", "model.safetensors"]
        ),
        "OLLAMA_BASE_URL": ollama_url,
    }
    arguments = [Path(environment, "bin", "open-webui"), "serve", "--host", "127.0.0.1", "--port", port]
    with running(arguments, port, "/health", env={**ENVIRONMENT, **settings}, cwd=data_dir) as server:
        server.key = server.http.post("/api/v1/auths/signin", json={"email": "", "password": ""}).json()[
            "token"
        ]
        server.http.headers["authorization"] = f"Bearer {server.key}"
        server.http.get("/api/models")
        yield server


def knowledge(server, name, folder):
    """Indexes a folder, unless an earlier run has, and returns what a chat request adds to use it."""
    post = server.http.post
    known = server.http.get("/api/v1/knowledge/").json()["items"]
    base = next((one for one in known if one["name"] == name), None)
    if base is None:
        base = post("/api/v1/knowledge/create", json={"name": name, "description": ""}).json()
        for path in sorted(path for path in folder.rglob("*") if path.is_file()):
            file = post(
                "/api/v1/files/?process_in_background=false", files={"file": (path.name, path.read_bytes())}
            )
            added = post(f"/api/v1/knowledge/{base['id']}/file/add", json={"file_id": file.json()["id"]})
            if added.is_error:
                print(f"Open WebUI refused {path.name}: {added.text}", file=sys.stderr)
    return {"files": [{"type": "collection", "id": base["id"]}]}
