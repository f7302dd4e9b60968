"""An event loop whose clock jumps instead of sleeping, for the state machines."""

import asyncio
import selectors


class _Impatient(selectors.DefaultSelector):
    clock = 0.0

    def select(self, timeout=None):
        assert timeout is not None, "deadlock: nothing is scheduled"
        self.clock += timeout
        return super().select(0)


class VirtualLoop(asyncio.SelectorEventLoop):
    def __init__(self):
        self._impatient = _Impatient()
        super().__init__(self._impatient)
        self.errors = []
        self.set_exception_handler(lambda _, context: self.errors.append(context))

    def time(self):
        return self._impatient.clock

    def call(self, function):
        """Runs a plain function inside the loop, and lets nothing else run."""
        asyncio.events._set_running_loop(self)  # noqa: SLF001
        try:
            return function()
        finally:
            asyncio.events._set_running_loop(None)  # noqa: SLF001

    def spin(self):
        """One turn of the loop, so that a rule can land between any two callbacks."""
        self.call_soon(self.stop)
        self.run_forever()

    def advance(self, seconds):
        self.run_until_complete(asyncio.sleep(seconds))
