"""What `simctl status_bar list` prints, in the words that `override` takes."""

import re

_NETWORKS = {
    0: "hide", 1: "wifi", 6: "3g", 7: "4g", 8: "lte", 9: "lte-a", 10: "lte+", 11: "5g", 12: "5g+",
    13: "5g-uwb", 14: "5g-uc",
}  # fmt: skip
_SIGNAL = {1: "searching", 2: "failed", 3: "active"}
_NUMBERED: dict[str, tuple[str, dict[int, str] | None]] = {
    "dataNetwork": ("DataNetworkType", _NETWORKS),
    "wifiMode": ("WiFi Mode", _SIGNAL),
    "wifiBars": ("WiFi Bars", None),
    "cellularMode": ("Cell Mode", {0: "notSupported", **_SIGNAL}),
    "cellularBars": ("Cell Bars", None),
    "batteryState": ("Battery State", {0: "discharging", 1: "charging", 2: "charged"}),
    "batteryLevel": ("Battery Level", None),
}


def parse_overrides(listing: str) -> dict[str, str | int] | None:
    if "Status Bar Overrides" not in listing:
        return None
    found: dict[str, str | int] = {}
    for name, label in (("time", "Time"), ("operatorName", "Operator Name")):
        if line := re.search(rf"^{label}: ?(.*)", listing, re.MULTILINE):
            found[name] = line[1].strip()
            listing = listing.replace(line[0], "")
    for name, (label, words) in _NUMBERED.items():
        number = re.search(rf"{label}: (\d{{1,3}})\b", listing)
        if number and (words is None or int(number[1]) in words):
            found[name] = words[int(number[1])] if words else int(number[1])
    return found
