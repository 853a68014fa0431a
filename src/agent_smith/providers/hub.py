"""Files on huggingface.co: what a repository holds, and a download that resumes and is verified."""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx2
from huggingface_hub import HfApi, RepoFile, constants, get_hf_file_metadata, get_session, hf_hub_url
from huggingface_hub.errors import GatedRepoError, HfHubHTTPError, OfflineModeIsEnabled
from huggingface_hub.utils import build_hf_headers, hf_raise_for_status  # type: ignore[attr-defined]

from agent_smith.errors import ForbiddenError, NotFoundError, ProviderError

_LOOKUP_PATIENCE, _PATIENCE = 20, 60  # seconds of silence


@dataclass(frozen=True, slots=True)
class HubFile:
    url: str
    path: str
    size: int
    digest: str  # SHA-256 of a large file, git's SHA-1 of a small one
    token: bool | None = None  # False: the user's is not sent

    def read(self) -> bytes:
        with _translated(self.path):
            response = get_session().get(
                self.url, headers=build_hf_headers(token=self.token), timeout=_PATIENCE
            )
            hf_raise_for_status(response)
            return response.content

    def fetch(self, target: Path, report: Callable[[int], None]) -> None:
        """Goes on from what `target` holds. `report` gets its size as it grows."""
        with target.open("ab") as file, _translated(self.path):
            if file.tell() < self.size:
                rest = {"range": f"bytes={file.tell()}-", "accept-encoding": "identity"}
                headers = build_hf_headers(token=self.token, headers=rest)
                with get_session().stream("GET", self.url, headers=headers, timeout=_PATIENCE) as response:
                    hf_raise_for_status(response)
                    if response.status_code != httpx2.codes.PARTIAL_CONTENT:
                        file.truncate(file.seek(0))
                    for piece in response.iter_bytes(1 << 18):
                        file.write(piece)
                        report(file.tell())
        digest = hashlib.sha256() if len(self.digest) == 64 else hashlib.sha1(b"blob %d\0" % self.size)
        with target.open("rb") as written:
            hashlib.file_digest(written, lambda: digest)
        if digest.hexdigest() != self.digest:
            target.unlink()
            raise ProviderError(
                f"{self.path} arrived damaged: its checksum is not the published one. Try again.",
                code="download_damaged",
            )


@dataclass(frozen=True, slots=True)
class Repository:
    revision: str
    licence: str | None
    files: list[HubFile]


def look_up(name: str, revision: str | None = None) -> Repository:
    hub = HfApi(endpoint=os.environ.get("HF_ENDPOINT"))
    with _translated(name):
        info = hub.model_info(name, revision=revision, timeout=_LOOKUP_PATIENCE)
        files = [
            HubFile(
                hf_hub_url(name, entry.path, revision=info.sha, endpoint=hub.endpoint),
                entry.path,
                entry.size,
                entry.lfs.sha256 if entry.lfs else entry.blob_id,
            )
            for entry in hub.list_repo_tree(name, recursive=True, revision=info.sha)
            if isinstance(entry, RepoFile)
        ]
    card = info.card_data
    return Repository(
        info.sha or "", (card.get("license_name") or card.get("license")) if card else None, files
    )


def public_file(repository: str, revision: str, path: str) -> HubFile:
    url = hf_hub_url(repository, path, revision=revision, endpoint=os.environ.get("HF_ENDPOINT"))
    with _translated(repository):
        found = get_hf_file_metadata(url, token=False, timeout=_PATIENCE)
    return HubFile(url, path, found.size or 0, found.etag or "", token=False)


@contextmanager
def _translated(what: str) -> Iterator[None]:
    constants.HF_HUB_DISABLE_TELEMETRY = True  # or it also looks up, and reports, which tools it runs under
    try:
        yield
    except GatedRepoError as error:
        raise ForbiddenError(
            f"{what} is gated. Accept its terms on huggingface.co, and set HF_TOKEN to your access token."
        ) from error
    except OfflineModeIsEnabled as error:
        raise ForbiddenError("HF_HUB_OFFLINE is set, so nothing is downloaded.", code="offline") from error
    except HfHubHTTPError as error:
        status = error.response.status_code
        if status in (401, 403, 404):  # the hub answers 401 for a repository that does not exist
            raise NotFoundError(
                f"huggingface.co does not offer {what} (HTTP {status}). Check the spelling; "
                "a private repository needs HF_TOKEN.",
                code="model_not_found",
            ) from error
        raise ProviderError(f"huggingface.co answered HTTP {status} for {what}. Try again later.") from error
    except httpx2.HTTPError as error:
        raise ProviderError(
            f"Cannot fetch {what} from huggingface.co ({type(error).__name__}). Check the connection and "
            "try again; the download goes on where it stopped.",
            code="download_failed",
        ) from error
