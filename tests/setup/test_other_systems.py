"""What differs on Windows and macOS, as far as it can be tried elsewhere."""

import os
import re
import stat
import sys
import tomllib
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

from agent_smith.knowledge.intake import walk

JUNCTION = 0xA0000003


class WindowsEntry:
    """Its own `stat` has no device, and a junction passes for a folder."""

    def __init__(self, entry):
        self._entry = entry

    def __getattr__(self, name):
        return getattr(self._entry, name)

    def __fspath__(self):
        return self.path

    def stat(self, **_):
        real = self._entry.stat()
        fields = {name: getattr(real, name) for name in dir(real) if name.startswith("st_")}
        return SimpleNamespace(
            **fields | {"st_dev": 0, "st_reparse_tag": JUNCTION * (self.name == "junction")}
        )


@pytest.mark.skipif(sys.platform == "win32", reason="it imitates Windows")
def test_a_walk_on_windows_knows_each_files_device_and_follows_no_junction(tmp_path, monkeypatch):
    for folder in ("notes", "junction"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "a.md").write_text("Text")
    scandir = os.scandir

    @contextmanager
    def as_on_windows(folder):
        with scandir(folder) as entries:
            yield map(WindowsEntry, entries)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", as_on_windows)
        patch.setattr(walk, "sys", SimpleNamespace(platform="win32"))
        patch.setattr(stat, "IO_REPARSE_TAG_MOUNT_POINT", JUNCTION, raising=False)
        listing = walk.walk(tmp_path, tmp_path / "data")
    assert (list(listing.files), listing.skipped) == (["notes/a.md"], {"junction/": "link"})
    assert listing.files["notes/a.md"][1].startswith(f"{tmp_path.stat().st_dev}:")


@pytest.mark.parametrize("processor", ["x86_64", "arm64"])
@pytest.mark.parametrize("name", ["onnxruntime", "xllamacpp", "cryptography"])
def test_the_lock_has_wheels_for_macos_13(name, processor):
    lock = tomllib.loads((Path(__file__).parents[2] / "uv.lock").read_text(encoding="utf-8"))
    wheels = [wheel["url"] for one in lock["package"] if one["name"] == name for wheel in one["wheels"]]
    assert any(re.search(rf"macosx_1[0-3]_\d+_({processor}|universal2)", wheel) for wheel in wheels)
