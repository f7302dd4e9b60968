"""What a test needs from outside the project, and what happens when it is not there."""

import os
import shutil
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"
TESTBED = Path(__file__).resolve().parents[1] / ".testbed"
NODE_MODULES = TESTBED / "node_modules"


def missing(what):
    """The test skips, or fails where CI demands every counterpart."""
    reason = f"{what} is not installed: run .ci/testbed/install"
    if os.environ.get("PODIUM_TEST_REQUIRE_PROGRAMS"):
        pytest.fail(reason)
    pytest.skip(reason)


def program(name):
    """The path of a program, from the test bed or else the system."""
    path = shutil.which(name, path=TESTBED / "bin") or shutil.which(name)
    return path or missing(f"the program {name}")


def npm(package):
    """The folder of one of the test bed's npm packages."""
    folder = NODE_MODULES / package
    return folder if folder.is_dir() else missing(f"the npm package {package}")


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
