"""What a test needs from outside the project, and what happens when it is not there."""

import os
import shutil
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


def program(name):
    """The path of a system program. Without it the test skips, or fails where CI demands it."""
    if path := shutil.which(name):
        return path
    if os.environ.get("PODIUM_TEST_REQUIRE_PROGRAMS"):
        pytest.fail(f"the program {name} is not installed")
    pytest.skip(f"the program {name} is not installed")


def shared(relative):
    """A file or folder of the reference material, which is not part of the project."""
    path = SHARED / relative
    if not path.exists():
        pytest.skip(f"../shared/{relative} is absent")
    return path


def samples(folder):
    """One parameter for each real capture in a folder, or one that skips."""
    paths = sorted((SHARED / "samples" / folder).glob("*"))
    absent = pytest.mark.skip(reason=f"../shared/samples/{folder} is absent")
    return [pytest.param(path, id=path.name) for path in paths] or [
        pytest.param(None, marks=absent)
    ]
