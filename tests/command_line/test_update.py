import subprocess

import pytest

from podium_actors.errors import PodiumError
from podium_actors.frontends.terminal.updating import fast_forward
from tests import needs


def test_a_checkout_is_updated_unless_it_has_local_changes(tmp_path):
    def git(*words):
        who = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        subprocess.run([needs.program("git"), *who, *words], cwd=tmp_path, check=True)

    def publish(text):
        (tmp_path / "origin" / "pyproject.toml").write_text(text)
        git("-C", "origin", "add", ".")
        git("-C", "origin", "commit", "-m", text)

    git("init", "origin")
    publish("one")
    git("clone", "origin", "mine")
    publish("two")
    mine = tmp_path / "mine" / "pyproject.toml"
    mine.write_text("edited")
    with pytest.raises(PodiumError, match="local changes"):
        fast_forward(mine.parent)
    assert mine.read_text() == "edited"
    mine.write_text("one")
    assert "install" in fast_forward(mine.parent)["todo"]
    assert mine.read_text() == "two"
