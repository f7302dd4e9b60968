"""HTTP's content codings, undone where a body may or may not still be in them."""

import sys
import zlib
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from io import BytesIO

from podium_actors.formats.traffic.bodies import MAX_BODY, body_of

_MOST = MAX_BODY + 1  # enough to tell that it was cut
_MAGIC = {"gzip": b"\x1f\x8b", "x-gzip": b"\x1f\x8b", "zstd": b"\x28\xb5\x2f\xfd"}


def unpacked(data: bytes, content_encoding: str) -> bytes | None:
    """None for what is packed and broken."""
    for coding in reversed(content_encoding.lower().replace(",", " ").split()[:4]):
        attempts = list(_attempts(data, coding))
        if whole := [plain for plain, ended in attempts if ended or len(plain) >= _MOST]:
            data = whole[0]
        elif coding in _MAGIC and data.startswith(_MAGIC[coding]):
            return None
        elif coding == "br" and attempts and body_of(data).base64:
            return None  # it has no magic number, but it began well and is no text
    return data


def _attempts(data: bytes, coding: str) -> Iterator[tuple[bytes, bool]]:
    """What comes out, and whether that was its end."""
    if coding == "br":
        brotli = import_module("brotli")
        with suppress(brotli.error):
            stream = brotli.Decompressor()
            yield stream.process(data, output_buffer_limit=_MOST), stream.is_finished()
    elif coding == "zstd":
        zstd = import_module(
            f"{'compression' if sys.version_info >= (3, 14) else 'backports'}.zstd"
        )
        with suppress(zstd.ZstdError, EOFError), zstd.open(BytesIO(data)) as frames:
            yield frames.read(_MOST), True
    elif coding in ("gzip", "x-gzip", "deflate"):
        for window in (47, -15) if coding == "deflate" else (47,):
            with suppress(zlib.error):
                unpacker = zlib.decompressobj(window)
                yield unpacker.decompress(data, _MOST), unpacker.eof
