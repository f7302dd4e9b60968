"""What Android and its emulator print about permissions and snapshots, and take as an SMS."""

import re

_PREFIX = "android.permission."
# The names that iOS and Maestro use too, and the run-time permissions behind each.
GROUPS = {
    "bluetooth": "BLUETOOTH_CONNECT BLUETOOTH_SCAN BLUETOOTH_ADVERTISE",
    "calendar": "READ_CALENDAR WRITE_CALENDAR",
    "camera": "CAMERA",
    "contacts": "READ_CONTACTS WRITE_CONTACTS GET_ACCOUNTS",
    "location": "ACCESS_COARSE_LOCATION ACCESS_FINE_LOCATION",
    "location-always": "ACCESS_COARSE_LOCATION ACCESS_FINE_LOCATION ACCESS_BACKGROUND_LOCATION",
    "medialibrary": "READ_MEDIA_AUDIO READ_MEDIA_IMAGES READ_MEDIA_VIDEO READ_EXTERNAL_STORAGE",
    "microphone": "RECORD_AUDIO",
    "motion": "ACTIVITY_RECOGNITION",
    "notifications": "POST_NOTIFICATIONS",
    "phone": "CALL_PHONE ANSWER_PHONE_CALLS READ_PHONE_STATE READ_CALL_LOG WRITE_CALL_LOG",
    "photos": "READ_MEDIA_IMAGES READ_MEDIA_VIDEO READ_EXTERNAL_STORAGE",
    "sms": "READ_SMS RECEIVE_SMS SEND_SMS",
    "storage": "READ_EXTERNAL_STORAGE WRITE_EXTERNAL_STORAGE",
}
_LISTS_ALL_FROM_API = 30
_SECTION = re.compile(
    r"^( +)(requested|install|runtime) permissions:\n((?:\1 +\S.*\n?)*)", re.MULTILINE
)
_SMS_PLAIN = re.compile(r"[ -\[\]-~]")


def permission_names(name: str) -> list[str] | None:
    """In full, for a group, a short name such as `CAMERA`, or a full one."""
    if "." in name:
        return [name]
    group = GROUPS.get(name.replace("media-library", "medialibrary"), name * name.isupper())
    return [_PREFIX + each for each in group.split()] or None


def runtime_permissions(dumpsys_package: str, api: int) -> dict[str, bool]:
    """Whether each is granted to the first user. Old releases leave out those never asked for."""
    sections: dict[str, dict[str, bool]] = {}
    for _, kind, body in _SECTION.findall(dumpsys_package.replace("\r", "")):
        rows = re.findall(r"^ +([\w.]+)(.*)", body, re.MULTILINE)
        sections.setdefault(kind, {name: "granted=true" in rest for name, rest in rows})
    known = {_PREFIX + each for group in GROUPS.values() for each in group.split()}
    unlisted = (known & set(sections.get("requested", ()))) - set(sections.get("install", ()))
    unasked = sorted(unlisted) if api < _LISTS_ALL_FROM_API else []
    return dict.fromkeys(unasked, False) | sections.get("runtime", {})


def snapshot_names(listing: str) -> list[str]:
    return re.findall(r"^(?:--|\d+) +(\S+) +[\d.]+ ?\w+ +\d{4}-", listing, re.MULTILINE)


def sms_text(text: str) -> str:
    """In the console's escapes, so that it is one line of ASCII whatever it holds."""
    special = {"\\": "\\\\", "\n": "\\n"}

    def escaped(character: str) -> str:
        units = character.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
        return special.get(character) or "".join(f"\\u{unit}" for unit in units)

    line = "".join(c if _SMS_PLAIN.match(c) else escaped(c) for c in text.replace("\r\n", "\n"))
    return re.sub(r"^ | $", r"\\u0020", line)  # the console trims its line
