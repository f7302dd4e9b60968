"""The opt-in limits on paths and URLs. A field's type says which applies to it."""

import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, get_args
from urllib.parse import urlsplit

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from podium_actors.errors import invalid
from podium_actors.runtime.files import user_path
from podium_actors.runtime.threads import offload
from podium_actors.settings import Settings
from podium_actors.ui.text import quoted

# The marks of `InputFile`, `Artifact` and `Url`.
READ, WRITTEN = "a path that the call reads", "a path that the call writes"
OPENED = "a URL that the call opens"

GUESTS = "guests"  # in a worker's state folder: one folder for each call from another machine

_LISTED_URL_LIMIT = 2048


def serves_a_guest(settings: Settings) -> bool:
    """Whether these are the settings of a call that came from another machine."""
    return bool(settings.path_root and settings.path_root.parent == settings.state_dir / GUESTS)


async def confine(given: object, settings: Settings) -> None:
    """Checks a call's arguments or a flow's steps, at any depth."""
    if settings.path_root or settings.url_schemes:
        await _check(list(_marked(given)), settings)


async def confine_path(path: str | Path, settings: Settings, *, written: bool = False) -> None:
    """For a path that is no field of a model, such as one that a flow includes."""
    if settings.path_root:
        await _check([(WRITTEN if written else READ, str(path))], settings)


def confine_read(path: Path, settings: Settings) -> None:
    """As `confine_path`, for code that is in a thread already."""
    if settings.path_root:
        _check_paths([(READ, str(path))], settings)


def confine_url(url: str, settings: Settings) -> None:
    if not settings.url_schemes:
        return
    listed = (scheme.strip(" :/").lower() for scheme in settings.url_schemes.split(","))
    allowed = sorted({"http", "https", *listed} - {""})
    remedy = "PODIUM_URL_SCHEMES is set: give another URL, or change that setting."
    try:
        parts = urlsplit(url)
    except ValueError:
        raise invalid("The URL is malformed.", remedy) from None
    if parts.scheme not in allowed:
        scheme = quoted(parts.scheme)
        raise invalid(f"The URL's scheme {scheme} is not among {', '.join(allowed)}.", remedy)
    if "@" in parts.netloc:
        raise invalid("The URL holds a user name or a password.", remedy)
    if len(url) > _LISTED_URL_LIMIT:
        raise invalid(f"The URL has more than {_LISTED_URL_LIMIT} characters.", remedy)


async def _check(marked: list[tuple[str, str]], settings: Settings) -> None:
    for mark, text in marked:
        if mark == OPENED:
            confine_url(text, settings)
    if settings.path_root and (paths := [pair for pair in marked if pair[0] != OPENED]):
        await offload(lambda: _check_paths(paths, settings))


def _check_paths(paths: list[tuple[str, str]], settings: Settings) -> None:
    root = _resolved(str(settings.path_root))
    ours = _resolved(str(settings.state_dir / "artifacts"))  # a screenshot may become a baseline
    remedy = f"PODIUM_PATH_ROOT is set: give a path inside {root}."
    if serves_a_guest(settings):
        ours = root
        remedy = "On another host, a flow names its files by relative paths. Write it so."
    for mark, text in paths:
        if "\0" in text:
            raise invalid("A path cannot hold a NUL character.", remedy)
        path = _resolved(text)
        if not (path.is_relative_to(root) or (mark == READ and path.is_relative_to(ours))):
            raise invalid(f"{user_path(text)} leads outside the allowed folder.", remedy)
        if mark == WRITTEN and path.suffix.lower() == ".mp4" and os.path.lexists(path):
            raise invalid(f"{path} exists, and a video is not overwritten.", "Give a new name.")


def _resolved(text: str) -> Path:
    return Path(os.path.realpath(user_path(text)))


def _marked(value: object, marks: frozenset[str] = frozenset()) -> Iterator[tuple[str, str]]:
    if isinstance(value, BaseModel):
        for name, marked in _marks_by_field(type(value)).items():
            own, inner = marked, getattr(value, name, None)
            if name in ("bundle_id", "app_id") and isinstance(inner, str) and ":" in inner:
                own |= {OPENED}  # a browser's app is a URL
            yield from _marked(inner, own)
    elif isinstance(value, dict):
        yield from _marked(list(value.values()), marks)
    elif isinstance(value, list | tuple):
        for each in value:
            yield from _marked(each, marks)
    elif isinstance(value, str | Path):
        yield from ((mark, str(value)) for mark in marks)


@cache
def _marks_by_field(model: type[BaseModel]) -> dict[str, frozenset[str]]:
    return {name: marks_of(field) for name, field in model.model_fields.items()}


def marks_of(field: FieldInfo) -> frozenset[str]:
    return frozenset(_marks_in([*field.metadata, field.annotation]))


def _marks_in(annotations: list[Any]) -> Iterator[str]:
    for annotation in annotations:
        if isinstance(annotation, str) and annotation in (READ, WRITTEN, OPENED):
            yield annotation
        yield from _marks_in(list(get_args(annotation)))
