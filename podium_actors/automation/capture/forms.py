"""What a caller says of a recording."""

from typing import Self

from pydantic import model_validator

from podium_actors.automation.network.forms import TrafficKind
from podium_actors.automation.steps import InputFile
from podium_actors.models import Input

MAX_NAME = 200


def is_yaml(path: str) -> bool:
    return path.lower().endswith((".yaml", ".yml"))


class Recordable(Input):
    name: str | None = None
    traffic: TrafficKind = "proxy"
    har_path: InputFile | None = None
    metro_port: int = 8081
    filter_domains: list[str] | None = None
    track_event_paths: list[str] | None = None
    polling_interval_ms: int = 500
    settle_timeout_ms: int = 3000

    @model_validator(mode="after")
    def _is_within_bounds(self) -> Self:
        # They are held here, because in the schema every client would pay for them.
        if self.polling_interval_ms and not 50 <= self.polling_interval_ms <= 60_000:
            raise ValueError("pollingIntervalMs must be from 50 to 60000, or 0 for no watching")
        if not 0 <= self.settle_timeout_ms <= 60_000:
            raise ValueError("settleTimeoutMs must be from 0 to 60000")
        if not 0 < self.metro_port < 2**16:
            raise ValueError("metroPort must be from 1 to 65535")
        if (self.traffic == "har") != bool(self.har_path):
            raise ValueError("traffic har and harPath come together")
        if len(self.name or "") > MAX_NAME:
            raise ValueError(f"name must have at most {MAX_NAME} characters")
        if any(not d.strip("*.") or "/" in d or " " in d for d in self.filter_domains or ()):
            raise ValueError("filterDomains takes hosts, such as api.example.com")
        if not all(self.track_event_paths or ()):
            raise ValueError("trackEventPaths cannot hold an empty path")
        return self
