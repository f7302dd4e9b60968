"""A trace whose every text is markup."""

MARKUP = '</script></title><!--<b id="injected">עברית & 猫'


def two_device_trace():
    def track(udid, *events):
        span = {"atMs": 0, "durationMs": 1000}
        return {"name": MARKUP, "udid": udid, "status": "failed", **span, "events": list(events)}

    request = {"method": "POST", "url": MARKUP, "status": 500, "tookMs": 250, "durationMs": 400}
    return {
        "version": 1,
        "producer": "podium-actors",
        "tool": MARKUP,
        "status": "failed",
        "startedAt": "2026-01-02T03:04:05.000+00:00",
        "durationMs": 1000,
        "tracks": [
            track(
                MARKUP, {"type": "step", "atMs": 0, "durationMs": 90, "name": "\ud83d", "screen": 0}
            ),
            track(
                "b",
                {"type": "request", "atMs": 500, **request},
                {"type": "logs", "atMs": 800, "lines": [f"out of memory {MARKUP}"]},
                {"type": "screenshot", "atMs": 900, "file": "../outside.png"},
                {"type": "of a later release", "atMs": 950},
            ),
        ],
        "screens": [
            {"bounds": [0, 0, 90, 200], "elements": [["text", "", MARKUP, "", [0, 0, 90, 20]]]}
        ],
    }
