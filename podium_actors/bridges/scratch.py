"""A private folder for the files that an outside program reads or writes."""

import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from podium_actors.runtime.threads import offload


@asynccontextmanager
async def scratch_folder() -> AsyncIterator[Path]:
    folder = await offload(
        lambda: tempfile.TemporaryDirectory(prefix="podium-", ignore_cleanup_errors=True)
    )
    try:
        yield Path(folder.name)
    finally:
        await offload(folder.cleanup)
