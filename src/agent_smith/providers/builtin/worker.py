"""The child process that runs llama.cpp's server: settings in, an address out, until its input closes."""

import json
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

# -P: a json.py in the user's working directory must not be imported.
COMMAND = (sys.executable, "-P", "-m", f"{__package__}.worker")
TOO_LARGE = 3  # an exit status


def usable_cores() -> int:
    """llama.cpp's threads wait for each other, so one more than can run slows it many times over."""
    limits = [psutil.cpu_count(logical=False) or os.cpu_count() or 1]
    if sys.platform == "linux":
        limits.append(len(os.sched_getaffinity(0)))
        with suppress(OSError, ValueError):  # a container's share, unless it reads "max"
            quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
            limits.append(max(1, quota // period))
    return min(limits)


def _gpu_memory(kind: str) -> int:
    import xllamacpp

    gpu = xllamacpp.ggml_backend_dev_type.GGML_BACKEND_DEVICE_TYPE_GPU
    return sum(device[kind] for device in xllamacpp.get_device_info() if device["type"] == gpu)


def _start(settings: dict[str, Any]) -> tuple[Any, int]:
    import xllamacpp

    gpu = _gpu_memory("memory_free")
    spare = psutil.virtual_memory().available + gpu - settings["size"]
    if spare < 0:
        sys.exit(TOO_LARGE)
    window = settings["window"]
    at_once = 2 if spare > 4 * window * settings["cache_bytes_per_token"] else 1
    params = xllamacpp.CommonParams()
    params.model.path = settings["path"]
    params.chat_template = settings["template"]
    params.hostnames, params.port, params.api_keys = ["127.0.0.1"], 0, [settings["key"]]
    params.ui = params.endpoint_slots = params.warmup = params.prefill_assistant = False
    params.verbosity = 1  # errors
    params.sampling.temp = 0.3  # unless the model's file or the request names one
    # The slots share one pool, which holds a whole window for each answer that may run at once.
    params.n_ctx, params.kv_unified, params.kv_unified_per_slot = at_once * window, True, window
    params.n_parallel, params.cache_ram_mib, params.cache_idle_slots = settings["slots"], 0, False
    params.fit_params = bool(gpu)  # puts as many layers on the GPU as fit
    cores = usable_cores()
    for threads in (params.cpuparams, params.cpuparams_batch):
        threads.n_threads = min(cores, threads.n_threads) if threads.n_threads > 0 else cores
    if not gpu:
        params.n_batch = params.n_ubatch = 128  # Stop takes effect between batches
    return xllamacpp.Server(params), at_once


def main() -> None:
    # Whatever llama.cpp prints must not mix with the reply.
    reply = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    if sys.argv[1:] == ["gpu"]:
        print(_gpu_memory("memory_total"), file=reply, flush=True)
        return
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C in the terminal stops an answer, not the engine
    with suppress(OSError):  # when Linux runs out of memory, it ends this process and not the server
        Path("/proc/self/oom_score_adj").write_text("1000")
    server, at_once = _start(json.loads(sys.stdin.buffer.readline()))
    with suppress(OSError):  # the parent has gone already
        print(json.dumps([server.listening_address, at_once]), file=reply, flush=True)
        sys.stdin.buffer.read()
    os._exit(0)  # without waiting for an answer that nobody reads


if __name__ == "__main__":
    main()
