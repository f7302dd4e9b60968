"""What HAR 1.2 demands of an archive."""

from datetime import datetime

import pytest

from podium_actors.formats.traffic.har import har_entry, har_of_entries

_MESSAGE = {
    "httpVersion": str,
    "cookies": list,
    "headers": list,
    "headersSize": int,
    "bodySize": int,
}
_REQUEST = {**_MESSAGE, "method": str, "url": str, "queryString": list}
_RESPONSE = {**_MESSAGE, "status": int, "statusText": str, "content": dict, "redirectURL": str}


def to_har(exchanges):
    return har_of_entries(map(har_entry, exchanges))


def _has(record, required, optional=()):
    """Any other field must start with an underscore."""
    for name, kind in required.items():
        assert isinstance(record[name], kind), name
    assert {name for name in record if name[0] != "_"} <= {*required, *optional, "comment"}


def check_har(archive):
    """Returns its entries."""
    log = archive["log"]
    _has(log, {"version": str, "creator": dict, "entries": list})
    _has(log["creator"], {"name": str, "version": str})
    assert log["version"] == "1.2"
    for entry in log["entries"]:
        parts = dict.fromkeys(("request", "response", "cache", "timings"), dict)
        _has(entry, {"startedDateTime": str, "time": int | float, **parts})
        request, response, timings = entry["request"], entry["response"], entry["timings"]
        assert datetime.fromisoformat(entry["startedDateTime"]).tzinfo
        _has(request, _REQUEST, ["postData"])
        _has(response, _RESPONSE)
        _has(response["content"], {"size": int, "mimeType": str}, ["text", "encoding"])
        if "postData" in request:
            _has(request["postData"], {"mimeType": str, "text": str})
        assert "#" not in request["url"]
        for pair in (*request["headers"], *request["queryString"], *response["headers"]):
            _has(pair, {"name": str, "value": str})
        assert min(timings["send"], timings["wait"], timings["receive"]) >= 0
        assert entry["time"] == pytest.approx(sum(ms for ms in timings.values() if ms != -1))
    return log["entries"]
