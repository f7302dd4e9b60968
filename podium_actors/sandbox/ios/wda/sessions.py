"""Endpoints for the session, apps and the device."""

import uuid
from typing import Any

from podium_actors.sandbox.app.base import App
from podium_actors.sandbox.ios.device import Device, stable_uuid
from podium_actors.sandbox.ios.wda.routing import Agent, Request, Routes, Session, WdaError
from podium_actors.sandbox.loop import HOST

routes = Routes()
ORIENTATIONS = {
    "PORTRAIT": 0,
    "LANDSCAPE": 1,
    "UIA_DEVICE_ORIENTATION_PORTRAIT_UPSIDEDOWN": 2,
    "UIA_DEVICE_ORIENTATION_LANDSCAPERIGHT": 3,
}
ROTATIONS = (0, 270, 180, 90)
"""`/rotation` tells how the interface is turned, which is against the turn of the device."""
NOT_RUNNING, IN_BACKGROUND, IN_FOREGROUND = 1, 3, 4


def _idiom(device: Device) -> str:
    return "iPad" if "iPad" in device.model.name else "iPhone"


@routes.add("GET [S]/status", queued=False)
async def status(request: Request) -> object:
    device, version = request.device, request.device.model.os_version
    return {
        "ready": True,
        "state": "success",
        "message": "WebDriverAgent is ready to accept commands",
        "os": {"name": "iOS", "version": version, "sdkVersion": version},
        "ios": {"ip": HOST} | ({"simulatorVersion": version} if device.simulated else {}),
        "build": {
            "version": "16.12.7",
            "productBundleIdentifier": "com.facebook.WebDriverAgentRunner",
        },
        "device": _idiom(device).lower(),
    }


def _end_session(agent: Agent) -> None:
    if agent.session.app and agent.session.quits_app:
        agent.device.handset.stop(agent.session.app)
    agent.device.session, agent.session = None, Session()


@routes.add("POST /session")
async def new_session(request: Request) -> object:
    device, offered = request.device, request.body.get("capabilities")
    if not isinstance(offered, dict):
        raise WdaError("session not created", "'capabilities' is mandatory to create a new session")
    _end_session(request.agent)
    if device.faults.refuse_sessions:
        raise WdaError("session not created", "Cannot attach to the active application")
    wanted: dict[str, Any] = offered.get("alwaysMatch", {}) | (offered.get("firstMatch") or [{}])[0]
    if bundle_id := wanted.get("bundleId"):
        app = _installed(device, bundle_id, "session not created")
        if wanted.get("forceAppLaunch", True) or not app.running:
            device.launch(app, restart=True, extras=wanted.get("environment"))
        device.handset.launch(app)
        request.agent.session = Session(app, wanted.get("shouldTerminateApp", True))
    device.session = str(uuid.uuid4()).upper()
    return await session(request)


@routes.add("GET S/?")
async def session(request: Request) -> object:
    device = request.device
    capabilities = {"device": _idiom(device).lower(), "sdkVersion": device.model.os_version}
    return {"sessionId": device.session, "capabilities": capabilities}


@routes.add("DELETE S/?")
async def delete_session(request: Request) -> None:
    _end_session(request.agent)


@routes.add("GET S/appium/settings", "POST S/appium/settings")
async def settings(request: Request) -> object:
    if request.body:
        request.agent.session.settings |= request.need("settings", dict)
    return request.agent.session.settings


def _installed(device: Device, bundle_id: str, error: str = "unknown error") -> App:
    if bundle_id not in device.handset.apps:
        raise WdaError(error, f'Application "{bundle_id}" is unknown to FrontBoard.')
    return device.handset.apps[bundle_id]


@routes.add("POST S/wda/apps/launch", "POST S/wda/apps/activate")
async def launch(request: Request) -> None:
    app = _installed(request.device, request.need("bundleId", str))
    if not app.running:
        request.device.handset.conditions.arguments = request.body.get("arguments", [])
    request.device.launch(app, restart=False, extras=request.body.get("environment"))


@routes.add("POST S/wda/apps/terminate")
async def terminate(request: Request) -> bool:
    handset = request.device.handset
    app = handset.apps.get(request.need("bundleId", str))
    if not app or not app.running:
        return False
    if app is request.agent.session.app:
        request.agent.session.app = None
    handset.stop(app)
    return True


@routes.add("POST S/wda/apps/state")
async def app_state(request: Request) -> int:
    handset = request.device.handset
    app = handset.apps.get(request.need("bundleId", str))
    if not app or not app.running:
        return NOT_RUNNING
    return IN_FOREGROUND if app is handset.foreground else IN_BACKGROUND


@routes.add("GET [S]/wda/activeAppInfo")
async def active_app(request: Request) -> object:
    app = request.device.handset.foreground
    started_with: dict[str, object] = {"args": [], "env": {}}
    pid = request.device.pid(app)
    return {"bundleId": app.id, "name": "", "pid": pid, "processArguments": started_with}


@routes.add("POST S/url")
async def open_url(request: Request) -> None:
    if not request.device.open_url(url := request.need("url", str)):
        raise WdaError("unknown error", f"Cannot open {url}: no application can handle it")


@routes.add("POST [S]/wda/simulatedLocation")
async def simulate_location(request: Request) -> None:
    request.device.location = request.number("latitude"), request.number("longitude")


@routes.add("POST [S]/wda/lock")
async def lock(request: Request) -> None:
    request.device.handset.set_awake(awake=False)


@routes.add("POST [S]/wda/unlock")
async def unlock(request: Request) -> None:
    request.device.handset.set_awake(awake=True)


@routes.add("GET [S]/wda/locked")
async def locked(request: Request) -> bool:
    return not request.device.handset.awake


@routes.add("GET [S]/orientation")
async def orientation(request: Request) -> str:
    """It does not say which landscape."""
    return "LANDSCAPE" if request.device.handset.rotation % 2 else "PORTRAIT"


@routes.add("POST [S]/orientation")
async def set_orientation(request: Request) -> None:
    turns = ORIENTATIONS.get(request.need("orientation", str).upper())
    if turns is None or request.device.faults.refuse_turns:
        raise WdaError("unknown error", "Unable To Rotate Device")
    request.device.handset.rotate(turns)


@routes.add("GET [S]/rotation")
async def rotation(request: Request) -> object:
    return {"x": 0, "y": 0, "z": ROTATIONS[request.device.handset.rotation]}


@routes.add("GET [S]/wda/device/info")
async def device_info(request: Request) -> object:
    device = request.device
    return {
        "name": device.model.name if device.simulated else _idiom(device),
        "model": _idiom(device),
        # The identifier for the vendor, which is not the UDID.
        "uuid": stable_uuid(device.udid, "vendor"),
        "isSimulator": device.simulated,
        "currentLocale": "en_US",
        "timeZone": "GMT",
        "userInterfaceIdiom": int(_idiom(device) == "iPad"),
        "userInterfaceStyle": "light",
        "thermalState": 0,
    }
