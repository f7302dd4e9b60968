"""Requests on a run's timeline."""

import time

from podium_actors.automation.runs.trace import Track
from podium_actors.errors import excerpt
from podium_actors.formats.redaction import redact_text, redact_url
from podium_actors.formats.traffic.exchange import Exchange
from podium_actors.runtime.deadline import now


def note_request(track: Track, exchange: Exchange) -> None:
    """Without headers or bodies."""
    mask = track.trace.mask.text  # before anything is cut short
    keys = {
        "method": exchange.method,
        "url": excerpt(redact_url(mask(exchange.url)), 500),
        "status": exchange.status,
        "error": exchange.error and excerpt(redact_text(mask(exchange.error))),
        "tookMs": exchange.duration_ms and round(exchange.duration_ms),
    }
    began = now() - max(time.time() - exchange.started_ms / 1000, 0)
    track.note("request", {key: value for key, value in keys.items() if value is not None}, began)
