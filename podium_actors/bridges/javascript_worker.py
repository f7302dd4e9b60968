"""The child of `javascript.py`: a line of JSON in, a line out. It imports nothing of ours."""

import json
import signal
import sys
from pathlib import Path


def serve(cpu_limit_s: int, memory_limit_mb: int, max_reply: int) -> None:
    import quickjs  # noqa: PLC0415 - the server never loads the engine

    context = quickjs.Context()
    context.set_memory_limit(memory_limit_mb * 2**20)
    answer = context.eval(Path(__file__).with_name("javascript_prelude.js").read_text("utf-8"))
    for request in sys.stdin:
        if sys.platform != "win32":
            # Nothing handles this signal, so it ends the process wherever the engine is.
            signal.setitimer(signal.ITIMER_PROF, cpu_limit_s)
        try:
            reply = answer(request)
        except (quickjs.JSException, MemoryError):  # it had no room left to describe its error
            reply = json.dumps({"error": "InternalError: out of memory", "logged": []})
        if len(reply) > max_reply:
            error = f"RangeError: its value and output have over {max_reply:,} characters"
            reply = json.dumps({"error": error, "logged": []})
        sys.stdout.buffer.write(reply.encode() + b"\n")
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    serve(*map(int, sys.argv[1:]))
