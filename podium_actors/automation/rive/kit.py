"""The test kit on disk. Names from a user go only into its JSON files, never into code."""

import os
from dataclasses import dataclass
from pathlib import Path
from string import Template
from typing import Self

import msgspec

from podium_actors.automation.rive.files import create
from podium_actors.formats.rive.inventory import Inventory
from podium_actors.formats.rive.kit import Config, Contract, Drift, Stored, Suite, decode, encode
from podium_actors.runtime.files import write_atomically
from podium_actors.runtime.user_files import read_text

FOLDER = "rive-e2e"
MAX_KIT_FILE_BYTES = 32 * 2**20
INNER_FOLDERS = (".", "flows", "ci")
_CONFIG, _CONTRACT = "config.json", "contract.json"
_RUNNERS = {
    "web": "Drives the suite in Chromium, and fails if coverage is below the threshold.",
    "mobile": "Drives the suite in an app's WebView, and fails if coverage is below the threshold.",
    "drift": "Fails if a name in contract.json was removed or retyped. --update accepts that.",
}


def _template(name: str) -> str:
    return (Path(__file__).with_name("kit_files") / f"{name}.txt").read_text("utf-8")


def _flow_file(config: Config) -> str:
    return f"flows/{config.flow}.json"


def write_kit(folder: Path, inventory: Inventory, config: Config) -> tuple[list[str], list[str]]:
    """The files written, and those that were there already and are left as they are."""
    if config.src:
        config = msgspec.structs.replace(config, src=_seen_from(folder, Path(config.src)))
    contract = Contract.of(inventory)
    jobs = ["web-job", "mobile-job"] if config.src or config.url else ["mobile-job"]
    texts = {
        **{
            f"run_{runner}.py": Template(_template("runner")).substitute(runner=runner, about=about)
            for runner, about in _RUNNERS.items()
        },
        "ci/rive-e2e.yml": "".join(map(_template, ["workflow", *jobs])),
        "package.json": _template("package"),
        "README.md": _template("readme"),
        ".gitignore": "node_modules/\n",
    }
    files = {
        _CONFIG: encode(config),
        _CONTRACT: encode(contract),
        _flow_file(config): encode(Suite.smoke(contract.surface)),
        **{name: text.encode() for name, text in texts.items()},
    }
    written = {f"{folder.name}/{name}": create(folder / name, data) for name, data in files.items()}
    return [name for name in written if written[name]], [n for n in written if not written[n]]


def next_steps(skipped: list[str], addressable: int) -> list[str]:
    steps = [f"In {FOLDER}/, run `npm install`, then `python run_web.py` or `run_mobile.py`."]
    if f"{FOLDER}/{_CONTRACT}" in skipped:
        steps.append("The earlier config and contract stand. `run_drift.py --update` renews it.")
    if not addressable:
        steps.append("Nothing can be driven by name, so the coverage gate will fail.")
    return steps


def _seen_from(folder: Path, file: Path) -> str:
    """Relative, so that the kit works in any checkout."""
    try:
        return Path(os.path.relpath(file.parent.resolve() / file.name, folder.resolve())).as_posix()
    except ValueError:  # on another drive
        return str(file)


def _read(folder: Path, name: str, kind: type[Stored]) -> Stored:
    return decode(read_text(folder / name, MAX_KIT_FILE_BYTES), kind, name)


@dataclass(frozen=True)
class Kit:
    folder: Path
    config: Config
    contract: Contract
    suite: Suite

    @classmethod
    def load(cls, folder: Path, flow: str | None = None) -> Self:
        config = _read(folder, _CONFIG, Config)
        config = msgspec.structs.replace(config, flow=flow or config.flow)
        contract = _read(folder, _CONTRACT, Contract)
        suite = _read(folder, _flow_file(config), Suite)
        return cls(folder, config, contract, suite)

    @property
    def src(self) -> Path | None:
        src = self.config.src  # it may have been typed on Windows
        return self.folder.resolve() / src.replace("\\", "/") if src else None

    def accept(self, current: Contract, drift: Drift) -> None:
        # The suite first: if this is cut short, the same drift is found and accepted again.
        write_atomically(self.folder / _flow_file(self.config), encode(self.suite.following(drift)))
        write_atomically(self.folder / _CONTRACT, encode(current))
