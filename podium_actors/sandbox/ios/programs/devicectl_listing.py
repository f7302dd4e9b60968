"""How `devicectl` describes devices and their displays."""

from typing import Any

from podium_actors.sandbox.ios.device import ORIENTATIONS, Device


def describe(device: Device, json_version: int) -> dict[str, Any]:
    model = device.model
    hardware = {
        "deviceType": "iPad" if "iPad" in model.name else "iPhone",
        "marketingName": model.name,
        "platform": "iOS",
        "productType": "iPhone18,1",
        "reality": "simulated" if device.simulated else "physical",
        "udid": device.udid,
    }
    state = {
        "name": model.name,
        "bootState": "booted" if device.online else "shutdown",
        "developerModeStatus": "disabled" if device.faults.developer_mode_off else "enabled",
    }
    # A paired phone that nothing is talking to has no tunnel, and is usable all the same.
    tunnel = "disconnected" if device.available else "unavailable"
    connection = {"pairingState": "paired"}
    if device.available:
        connection["transportType"] = "sameMachine" if device.simulated else "wired"
    entry = {"identifier": device.identifier, "visibilityClass": "default"}
    if json_version < 5:
        return entry | {
            "connectionProperties": connection | {"tunnelState": tunnel},
            "deviceProperties": state | {"osVersionNumber": model.os_version},
            "hardwareProperties": hardware,
        }
    # The deprecated objects are left out, so that a reader that needs them is found out.
    properties = {
        "connection": connection | {"state": tunnel},
        "hardware": hardware,
        "software": {"osVersionNumber": {"stringValue": model.os_version}},
        "state": state,
    }
    return entry | {"properties": properties}


def displays(device: Device) -> dict[str, Any]:
    turns = device.handset.rotation
    backlight = "activeOn" if device.handset.awake else "off"
    display = {
        "backlightState": backlight,
        "bounds": [[0, 0], device.pixels],
        "currentOrientation": f"rot{90 * turns}",
        "displayId": 1,
        "name": "LCD",
        "nativeOrientation": "rot0",
        "nativeSize": device.pixels,
        "pointScale": device.model.scale,
        "primary": True,
        "type": {"integrated": {}},
    }
    orientation = {
        "currentDeviceNonFlatOrientation": ORIENTATIONS[turns],
        "currentDeviceOrientation": ORIENTATIONS[turns],
        "currentDeviceOrientationLocked": False,
    }
    return {"backlightState": backlight, "displays": [display], "orientation": orientation}
