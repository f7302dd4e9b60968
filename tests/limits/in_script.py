"""The value of a constant in one of the product's page scripts."""

import re
from pathlib import Path

import podium_actors


def in_script(path, name):
    source = (Path(podium_actors.__file__).parent / path).read_text("utf-8")
    (digits,) = re.findall(rf"\b{name} = (\d+);", source)
    return int(digits)
