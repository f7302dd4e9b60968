"""A server that lasts for one command."""

import signal
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

from podium_actors.errors import PodiumError
from podium_actors.frontends.api.blocking import Podium
from podium_actors.frontends.desk import Request
from podium_actors.frontends.outcomes import Payload, SetupError
from podium_actors.frontends.serving import prepare_process
from podium_actors.frontends.terminal.session import Ask
from podium_actors.settings import Settings


@contextmanager
def serving(android: int, simulators: int) -> Iterator[Ask]:
    with ExitStack() as stack:
        # A CI job that is cancelled must put its devices back, as after Ctrl-C.
        for number in (getattr(signal, n) for n in ("SIGTERM", "SIGHUP") if hasattr(signal, n)):
            if signal.getsignal(number) == signal.SIG_DFL:  # nohup's choice stands
                signal.signal(number, signal.default_int_handler)
                stack.callback(signal.signal, number, signal.SIG_DFL)
        try:
            prepare_process(Settings.load())
            podium = stack.enter_context(Podium(sandbox=android, sandbox_ios=simulators))
        except PodiumError as error:
            raise SetupError.like(error) from None

        def ask(request: Mapping[str, Any], progress: Callable[[str], None]) -> Payload:
            return podium.wait_on(lambda inner: inner.answer(Request(**request), progress))

        yield ask
