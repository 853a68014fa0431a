from contextlib import suppress

import psutil


def has_ended(pid):
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        with suppress(psutil.TimeoutExpired):
            process.wait(0.05)
        return process.status() == psutil.STATUS_ZOMBIE
    return True
