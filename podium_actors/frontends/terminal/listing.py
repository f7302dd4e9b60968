"""The tools' arguments, without importing a tool."""

import functools
import json
import os
from typing import Any

from podium_actors.frontends.daemon.address import PACKAGE


@functools.cache
def schemas() -> dict[str, Any]:
    with open(os.path.join(PACKAGE, "tools", "schemas.json"), "rb") as file:  # noqa: PTH118, PTH123
        found: dict[str, Any] = json.load(file)
    return found
