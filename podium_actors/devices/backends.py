"""One way to reach a device, and the ordered ways to do one kind of thing."""

from typing import Generic, Protocol, TypeVar


class Backend(Protocol):
    """Raises `UndeliveredError` to pass an operation on, and only if nothing reached the device."""

    name: str

    async def ready(self) -> None:
        """Starts what the backend needs. It changes nothing that a user would see."""


B_co = TypeVar("B_co", bound=Backend, covariant=True)


class Backends(Generic[B_co]):
    """The ways to do one kind of thing, best first. With none, `lacking` says what would help."""

    def __init__(self, *backends: B_co, lacking: str = "Use another kind of device.") -> None:
        self.in_order = backends
        self.lacking = lacking
