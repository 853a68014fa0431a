"""A real llama.cpp server on loopback, with one thread and its own defaults for the cache."""

import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass

_PROGRAM = """
import os, sys, xllamacpp
params = xllamacpp.CommonParams()
params.model.path, params.hostnames, params.port = sys.argv[1], ["127.0.0.1"], 0
params.n_ctx, params.n_parallel, params.verbosity = 4096, 1, 1
params.cpuparams.n_threads = params.cpuparams_batch.n_threads = 1
server = xllamacpp.Server(params)
print(server.listening_address, flush=True)
sys.stdin.read()
os._exit(0)
"""


@dataclass
class LlamaHost:
    url: str
    process: subprocess.Popen

    def kill(self):
        self.process.kill()
        self.process.wait()


@contextmanager
def llama_server(gguf):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", _PROGRAM, gguf], text=True, **pipes) as process:
        url = process.stdout.readline().strip()
        assert url.startswith("http://"), "llama.cpp did not start"
        yield LlamaHost(url, process)
