"""Copies the built-in embedder and ranker into the installed package, so that it never needs the network."""

import shutil

from agent_smith.providers.encoders.files import BUNDLED, EMBEDDER, RANKER

for files in (EMBEDDER, RANKER):
    shutil.copytree(files.fetch(), BUNDLED / files.name, dirs_exist_ok=True)
