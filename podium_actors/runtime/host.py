"""What this machine offers to every layer above."""

from dataclasses import dataclass
from typing import Self

from podium_actors.runtime.events import Events
from podium_actors.runtime.files import Artifacts
from podium_actors.runtime.ledger import Ledger
from podium_actors.runtime.processes import Processes
from podium_actors.settings import Settings


@dataclass(frozen=True)
class Host:
    settings: Settings
    events: Events
    processes: Processes
    artifacts: Artifacts

    @classmethod
    def of(cls, settings: Settings) -> Self:
        processes = Processes(Ledger(settings.state_dir / "children"), settings.environ)
        return cls(settings, Events(), processes, Artifacts(settings.state_dir / "artifacts"))
