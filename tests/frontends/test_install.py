import codecs
import json
import sys
import tempfile
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from podium_actors.formats import jsonc
from podium_actors.frontends.cli import main
from podium_actors.frontends.installing.clients import CLIENTS
from podium_actors.settings import Settings
from tests.command_line.shell import posix
from tests.harness import over_stdio

COMMENTED = """// mine
{
\t"inputs": [{"id": "a,}"}], /* "servers": {} */
\t"servers": {
\t\t"other": {"url": "http://127.0.0.1:1//x", "env": {"K": "鍵"}}, // keep
\t},
}
"""


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in (
        "APPDATA",
        "LOCALAPPDATA",
        "XDG_CONFIG_HOME",
        "CODEX_HOME",
        "CLAUDE_CONFIG_DIR",
        "GEMINI_CLI_HOME",
        "XDG_STATE_HOME",
        "PODIUM_STATE_DIR",
    ):
        monkeypatch.delenv(name, raising=False)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    with tempfile.TemporaryDirectory(prefix="pa") as runtime:  # so that no real daemon is stopped
        monkeypatch.setenv("XDG_RUNTIME_DIR", runtime)
        yield tmp_path / "home"


def config_of(client, data=None):
    path = CLIENTS[client].own_file({})
    if data is not None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    return path


def servers(client):
    path = config_of(client)
    parse = tomllib.loads if path.suffix == ".toml" else jsonc.loads
    return parse(path.read_text("utf-8-sig"))[CLIENTS[client].key]


@pytest.mark.parametrize("client", CLIENTS)
def test_a_first_install_is_undone_without_a_trace(client, home):
    assert main(["install", client, "--undo"]) == main(["install", client, "--dry-run"]) == 0
    assert not home.exists()
    assert main(["install", client]) == 0
    assert Path(servers(client)["podium-actors"]["command"]).is_file()
    assert main(["install", client, "--undo"]) == 0
    assert [path for path in home.rglob("*") if path.is_file()] == []


async def test_the_installed_command_serves(env):
    main(["--sandbox", "2", "install", "cursor"])
    entry = servers("cursor")["podium-actors"]
    async with over_stdio(env, [entry["command"], *entry["args"]]) as client:
        assert len((await client.ok("device_list"))["android"]["devices"]) == 2


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("mark", [b"", codecs.BOM_UTF8])
@pytest.mark.parametrize(
    ("client", "text"),
    [
        ("vscode", COMMENTED),
        ("claude-code", '{"projects":{"/a":{"mcpServers":{}}},"n":1.50}'),
        (
            "codex",
            '# mine\nmodel = "x" # why\n\n[mcp_servers.other]\ncommand = "鍵"\n\n[tui]\na = 1\n',
        ),
        ("codex", 'model = "x"\n'),
    ],
)
def test_the_rest_of_a_file_stays_byte_for_byte(client, text, mark, newline):
    before = mark + text.replace("\n", newline).encode()
    path = config_of(client, before)
    main(["install", client])
    installed = path.read_bytes()
    assert set(servers(client)) == {"podium-actors", *["other"] * ("other" in text)}
    assert b"\n" not in installed.replace(b"\r\n", b"") or b"\r\n" not in before
    main(["install", client])
    assert path.read_bytes() == installed
    main(["install", client, "--undo"])
    assert path.read_bytes() == before


def test_installing_again_keeps_what_the_user_added_to_our_entry():
    entry = {"command": "/old", "env": {"PODIUM_PROFILE": "core"}}
    config_of("gemini", json.dumps({"mcpServers": {"podium-actors": entry}}).encode())
    main(["install", "gemini"])
    now = servers("gemini")["podium-actors"]
    assert (now["env"], now["command"] == "/old") == (entry["env"], False)


@pytest.mark.skipif(sys.platform == "win32", reason="links and modes")
def test_undoing_leaves_no_link_dangling(tmp_path):
    (real := tmp_path / "dotfiles.json").write_text("{}")
    config_of("gemini", b"").unlink()
    config_of("gemini").symlink_to(real)
    assert main(["install", "gemini"]) == main(["install", "gemini", "--undo"]) == 0
    assert json.loads(config_of("gemini").read_text()) == {}


@pytest.mark.skipif(sys.platform == "win32", reason="links and modes")
def test_a_linked_private_file_stays_linked_and_private(tmp_path):
    real = tmp_path / "dotfiles.json"
    real.write_text('{"a": 1}')
    real.chmod(0o600)
    config_of("cursor", b"").unlink()
    config_of("cursor").symlink_to(real)
    main(["install", "cursor"])
    assert ("podium-actors" in real.read_text(), real.stat().st_mode & 0o777) == (True, 0o600)


@pytest.mark.parametrize(
    ("client", "data"),
    [
        ("cursor", b'{"a": '),
        ("cursor", b"[]"),
        ("cursor", b'{"mcpServers": 1}'),
        ("codex", b"a = "),
    ],
)
def test_a_broken_file_is_named_and_nothing_is_changed(client, data, capsys):
    path = config_of(client, data)
    assert main(["install", client, "--instructions"]) == 2
    assert str(path) in capsys.readouterr().err
    assert (path.read_bytes(), Path("AGENTS.md").exists()) == (data, False)


def test_a_repository_gets_no_ones_path_and_a_pointer_that_can_be_undone():
    Path("CLAUDE.md").write_bytes(b"# Ours\r\n")
    for _ in range(2):
        main(["install", "claude-code", "--project", "--instructions"])
    assert (
        json.loads(Path(".mcp.json").read_text())["mcpServers"]["podium-actors"]["command"]
        == "podium-actors"
    )
    assert Path("CLAUDE.md").read_text().count("podium-actors guide") == 1
    main(["install", "claude-code", "--project", "--instructions", "--undo"])
    assert Path("CLAUDE.md").read_bytes() == b"# Ours\r\n"


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_a_wide_file_keeps_its_encoding(encoding):
    path = config_of("cursor", before := '{"a": "鍵"}'.encode(encoding))
    assert main(["install", "cursor"]) == 0
    assert set(json.loads(path.read_bytes().decode(encoding))) == {"a", "mcpServers"}
    assert (main(["uninstall"]), path.read_bytes()) == (0, before)


def test_codex_is_told_to_pass_on_the_sdks_place_and_the_user_has_the_last_word():
    main(["install", "codex"])
    assert "ANDROID_HOME" in servers("codex")["podium-actors"]["env_vars"]
    config_of("codex", b'[mcp_servers.podium-actors]\nenv_vars = ["MINE"]\n')
    main(["install", "codex"])
    assert servers("codex")["podium-actors"]["env_vars"] == ["MINE"]


def test_a_packaged_claude_desktop_gets_the_file_that_it_reads(home):
    usual = config_of("claude-desktop")
    (packaged := home / "AppData/Local/Packages/Claude_x/LocalCache/Roaming/Claude").mkdir(
        parents=True
    )
    assert config_of("claude-desktop").parent == packaged
    usual.parent.mkdir(parents=True)
    usual.write_text('{"a": 1}')
    assert config_of("claude-desktop") == usual  # a new copy would hide the user's servers
    (packaged / usual.name).write_text("{}")
    main(["install", "claude-desktop"])
    assert "podium-actors" in (packaged / usual.name).read_text()


def test_stand_ins_from_the_environment_do_not_go_unsaid(monkeypatch, capsys):
    monkeypatch.setenv("PODIUM_SANDBOX", "1")
    main(["install", "cursor"])
    assert "stand-in phones only" in capsys.readouterr().out


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_uninstall_leaves_every_client_and_repository_as_it_was(tmp_path):
    config_of("vscode", COMMENTED.encode())
    Path("AGENTS.md").write_text("# Ours\n")
    before = files_in(tmp_path)
    for name, client in CLIENTS.items():
        main(["install", name])
        if client.project_file:
            main(["install", name, "--project", "--instructions"])
    installed = files_in(tmp_path)
    assert (main(["uninstall", "--project", "--dry-run"]), files_in(tmp_path)) == (0, installed)
    assert (main(["uninstall", "--project"]), files_in(tmp_path)) == (0, before)


def test_a_broken_file_without_our_entry_does_not_stop_an_uninstall():
    config_of("cursor", b"{")
    assert main(["uninstall"]) == 0


@posix  # elsewhere the state folder does not follow HOME
def test_all_deletes_only_our_own_state_and_nothing_that_a_device_is_owed(home, monkeypatch):
    state = Settings.load().state_dir
    assert state.is_relative_to(home)
    (owed := state / "conditions" / "phone.json").parent.mkdir(parents=True)
    owed.write_text("{}")
    assert (main(["uninstall", "--all"]), owed.exists()) == (2, True)
    owed.unlink()
    assert main(["uninstall"]) == main(["uninstall", "--all", "--dry-run"]) == 0
    with monkeypatch.context() as patch:
        patch.setenv("PODIUM_STATE_DIR", str(home))
        assert (main(["uninstall", "--all"]), state.exists()) == (0, True)
    assert (main(["uninstall", "--all"]), state.exists()) == (0, False)


KEYS = st.sampled_from(["a", "b", "//", '"},'])


@given(
    st.dictionaries(KEYS, st.dictionaries(KEYS, st.text())), KEYS, KEYS, st.sampled_from([None, 2])
)
def test_one_member_changes_and_no_other(config, outer, inner, indent):
    text = json.dumps(config, indent=indent).replace(",\n", ", // note\n")
    changed = {**config, outer: {**config.get(outer, {}), inner: [1]}}
    assert jsonc.loads(jsonc.with_member(text, (outer, inner), [1])) == changed
    config.get(outer, {}).pop(inner, None)
    assert jsonc.loads(jsonc.without_member(text, (outer, inner))) == config
