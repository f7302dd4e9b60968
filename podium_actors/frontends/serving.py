"""What every process that serves devices does first."""

import argparse
import gc
import logging
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

from podium_actors.settings import Settings


@contextmanager
def environment(android: int = 0, simulators: int = 0) -> Iterator[Mapping[str, str]]:
    """Our own, or with stand-in phones one that leads to them and to no real device."""
    if not (android or simulators):
        yield os.environ
        return
    from podium_actors.frontends.sandboxed import sandbox_environment  # noqa: PLC0415 - rarely

    with sandbox_environment(android, simulators) as (_, environ):
        yield environ


@contextmanager
def server_settings(args: argparse.Namespace) -> Iterator[Settings]:
    """Also sets up the log and the limit on sockets, and runs the phones of `--sandbox`."""
    with environment(args.sandbox, args.sandbox_ios) as environ:
        settings = Settings.load(environ)
        prepare_process(settings)
        yield settings


def prepare_process(settings: Settings) -> None:
    logging.basicConfig(format="podium-actors %(levelname)s %(name)s: %(message)s")
    # Only our own log: the SDK's debug lines hold whole messages, typed passwords included.
    logging.getLogger("podium_actors").setLevel(settings.log_level.upper())
    _allow_many_sockets()


@contextmanager
def lasting_imports() -> Iterator[None]:
    """What a server's imports allocate lives for ever, so collecting it is wasted time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        # A call leaves little garbage, a big screen none worth seeking. But a device that has
        # gone is old garbage, which must not wait for a hundred such collections.
        gc.set_threshold(10_000, 1, 1)
        gc.enable()


def _allow_many_sockets() -> None:
    """Each device takes a few descriptors, and macOS starts a program with 256."""
    if sys.platform != "win32":
        import resource  # noqa: PLC0415 - not on Windows

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 10_240 if hard == resource.RLIM_INFINITY else min(hard, 10_240)
        with suppress(OSError, ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
