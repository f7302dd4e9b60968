"""What `xcodebuild -json` answers. These raise `ValueError` for anything else."""

import json
import re
from pathlib import Path
from typing import TypeVar

import msgspec

T = TypeVar("T")

_OPENING = re.compile(r"^[\[{]$", re.MULTILINE)


class _Listing(msgspec.Struct):
    schemes: list[str] = []


class _Settings(msgspec.Struct, rename="upper"):
    target_build_dir: str = ""
    full_product_name: str = ""


class _Target(msgspec.Struct, rename="camel"):
    build_settings: _Settings


def parse_schemes(output: str) -> list[str]:
    """Of `-list`, whose one key is `project` or `workspace`."""
    (listing,) = _document(output, dict[str, _Listing]).values()
    return listing.schemes


def parse_products(output: str) -> list[Path]:
    """Of `-showBuildSettings`."""
    targets = (target.build_settings for target in _document(output, list[_Target]))
    return [Path(t.target_build_dir, t.full_product_name) for t in targets if t.full_product_name]


def _document(output: str, kind: type[T]) -> T:
    """Warnings come before it and after it, and some hold braces."""
    opening = _OPENING.search(output)
    try:
        document, _ = json.JSONDecoder().raw_decode(output, opening.start() if opening else 0)
        return msgspec.convert(document, kind)
    except (msgspec.ValidationError, RecursionError) as error:
        raise ValueError(str(error)) from None
