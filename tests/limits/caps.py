"""Caps on this process's memory and processor time, which a busy machine does not use up."""

import signal
import sys
from contextlib import contextmanager

import psutil

from tests.limits.table import CPU_CAP_S, MEMORY_CAP


@contextmanager
def caps(cpu_s=CPU_CAP_S, memory=MEMORY_CAP):
    """Programs started meanwhile inherit the cap on memory, so start a browser beforehand."""
    if sys.platform != "linux":
        yield
        return
    spent = []

    def out_of_time(*_):
        spent.append(True)
        raise TimeoutError(f"over {cpu_s} s of processor time")

    process = psutil.Process()
    usual = process.rlimit(psutil.RLIMIT_DATA)
    process.rlimit(psutil.RLIMIT_DATA, (process.memory_info().data + memory, usual[1]))
    handler = signal.signal(signal.SIGPROF, out_of_time)
    signal.setitimer(signal.ITIMER_PROF, cpu_s)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, handler)
        process.rlimit(psutil.RLIMIT_DATA, usual)
    assert not spent, f"over {cpu_s} s of processor time"  # the product may have caught the error
