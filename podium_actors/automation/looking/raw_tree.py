"""The screen as its backend sent it, for whoever doubts our reading of it."""

import re

from podium_actors.automation.reports import Saved
from podium_actors.devices.device import Observer
from podium_actors.devices.parsing import latest_dump
from podium_actors.errors import Code, PodiumError
from podium_actors.runtime.files import Artifacts, write_atomically
from podium_actors.runtime.threads import offload

INLINE_BYTES = 6000
# An attribute's value never holds a double quote, but may hold a `>`.
_NODE = re.compile(r'<node(?:\s+[\w-]+="[^"]*")+')
_TEXT = re.compile(r'(\stext=")[^"]+')


class RawTree(Saved):
    backend: str
    text: str  # its start, if it is long
    truncated: bool


def without_passwords(dump: str) -> str:
    """Android may tell a secure field's text; iOS never does."""

    def masked(node: re.Match[str]) -> str:
        return _TEXT.sub(r"\1•••", node[0]) if ' password="true"' in node[0] else node[0]

    return _NODE.sub(masked, dump)


async def raw_tree(observer: Observer, artifacts: Artifacts) -> RawTree:
    device, backend = observer.device.id, (await observer.native_screen()).backend
    if not (dump := latest_dump(device)):
        raise PodiumError(
            Code.UNSUPPORTED,
            f"{device} has no native tree.",
            'Use format "json" with compact:false.',
        )

    def save() -> RawTree:
        text = without_passwords(dump if isinstance(dump, str) else dump.decode(errors="replace"))
        data = text.encode(errors="replace")
        path = artifacts.new_path(device, ".xml" if text.lstrip().startswith("<") else ".json")
        write_atomically(path, data)
        return RawTree(
            path=str(path),
            byte_size=len(data),
            backend=backend,
            text=data[:INLINE_BYTES].decode(errors="ignore"),
            truncated=len(data) > INLINE_BYTES,
        )

    return await offload(save, owner=device)
