"""What each of a driver's capabilities does, in the words of an `UNSUPPORTED` message."""

from podium_actors.devices.capabilities import Driver

OPERATIONS = {
    "screen": "read its screen",
    "display": "tell its screen's size",
    "camera": "take a screenshot",
    "touch": "take touches",
    "keys": "press that key",
    "keyboard": "hide a keyboard",
    "typing": "type",
    "apps": "manage apps",
    "rotation": "turn its screen",
    "location": "take a location",
    "naming": "name its screen",
    "toasts": "report toasts",
    "recording": "record its screen",
    "crashes": "report crashes",
    "auditing": "run its own accessibility audit",
    "pages": "list web pages",
    "logs": "give its log",
    "sampling": "be profiled",
    "introduction": "tell its own name",
    "host_ports": "forward a port to this machine",
    "identity": "identify itself",
    "describing": "read an app's file",
    "launching": "launch an app with options",
    "foreground": "tell which app is in front",
    "resetting": "clear an app's data",
    "keychain": "change a keychain",
    "media": "add media",
    "pushing": "simulate a push notification",
    "telephony": "simulate an SMS or a call",
    "biometrics": "simulate biometrics",
    "turning": "make a quarter turn",
    "power": "be shut down",
    "snapshots": "keep snapshots",
}


def operation_of(driver: Driver, backends: object) -> str:
    slots = (*vars(driver).items(), *vars(driver.controls).items())
    names = [name for name, held in slots if held is backends]
    return OPERATIONS.get(names[0], "do that") if len(names) == 1 else "do that"
