"""Copies the built-in embedder into the installed package, so that it never needs the network."""

import shutil

from agent_smith.providers.embedders import model_files

files = model_files.download(lambda _progress: None)
model_files.BUNDLED.mkdir(exist_ok=True)
for file in files:
    shutil.copyfile(file, model_files.BUNDLED / file.name)
