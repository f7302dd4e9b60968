"""Everything that the environment configures, read once."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, Self

import platformdirs
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from podium_actors.errors import invalid

_PREFIX = "PODIUM_"


def _variable(field: str) -> str:
    return _PREFIX + field.upper()


class Settings(BaseModel):
    """Each field is the variable `PODIUM_<FIELD>`; its description is its documentation."""

    model_config = ConfigDict(frozen=True, alias_generator=_variable)

    timeout_ms: int = Field(
        45_000, ge=100, description="Deadline of a call that has no `timeoutMs` of its own."
    )
    disable_ui_server: bool = Field(
        default=False, description="`1` never starts Android's resident UI server."
    )
    idle_ms: int = Field(
        120_000, ge=100, description="An unused UI server or driver is stopped after this long."
    )
    max_recording_ms: int = Field(
        600_000, ge=0, description="A recording is finished and kept after this long; 0 never."
    )
    state_dir: Path = Field(
        default_factory=lambda: platformdirs.user_state_path("podium-actors", appauthor=False),
        description="Locks, records of child processes, and artifacts. Default: the user's "
        "state folder.",
    )
    log_level: Literal["debug", "info", "warning", "error"] = Field(
        "warning", description="What is logged to stderr: debug, info, warning or error."
    )
    environ: Mapping[str, str] = Field(alias="environ", repr=False)

    @classmethod
    def load(cls, environ: Mapping[str, str] | None = None) -> Self:
        environ = dict(os.environ if environ is None else environ)
        ours = {k: v.strip() for k, v in environ.items() if k.startswith(_PREFIX) and v.strip()}
        try:
            return cls.model_validate({**ours, "environ": environ})
        except ValidationError as error:
            problem = error.errors()[0]
            name = problem["loc"][0]
            raise invalid(
                f"{name}={problem['input']!r}: {problem['msg']}.", f"Correct or unset {name}."
            ) from None

    @property
    def default_udid(self) -> str | None:
        return self.environ.get("ANDROID_SERIAL") or None

    @property
    def home(self) -> Path:
        return Path(self.environ.get("HOME") or self.environ.get("USERPROFILE") or Path.home())
