"""The `.ips` file that macOS writes when an app in a simulator crashes."""

import itertools
import json
import uuid
from datetime import datetime
from pathlib import Path

from podium_actors.sandbox.app.base import App
from podium_actors.sandbox.ios.bundles import executable
from podium_actors.sandbox.ios.device import Device

FRAMES = (
    (1, "__pthread_kill"),
    (2, "abort"),
    (0, "HomeViewController.crashTapped()"),
    (3, "-[UIApplication sendAction:to:from:forEvent:]"),
    (0, None),
)


def write_report(folder: Path, device: Device, app: App) -> None:
    now, name, incident = datetime.now().astimezone(), executable(app), str(uuid.uuid4()).upper()
    header = {
        "app_name": name,
        "timestamp": f"{now:%Y-%m-%d %H:%M:%S}.00 {now:%z}",
        "app_version": "1.0",
        "build_version": "1",
        "platform": 7,
        "bundleID": app.id,
        "bug_type": "309",
        "os_version": "macOS 26.5 (25F71)",
        "name": name,
        "incident_id": incident,
    }
    frames = [
        {"imageOffset": 4096 + 312 * depth, "imageIndex": image}
        | ({"symbol": symbol, "symbolLocation": 8 + 4 * depth} if symbol else {})
        for depth, (image, symbol) in enumerate(FRAMES)
    ]
    images = (name, "libsystem_kernel.dylib", "libsystem_c.dylib", "UIKitCore")
    body = {
        "procRole": "Foreground",
        "version": 2,
        "captureTime": f"{now:%Y-%m-%d %H:%M:%S}.{now.microsecond // 100:04} {now:%z}",
        "incident": incident,
        "pid": device.pid(app),
        "cpuType": "ARM-64",
        "procName": name,
        "bundleInfo": {
            "CFBundleShortVersionString": "1.0",
            "CFBundleVersion": "1",
            "CFBundleIdentifier": app.id,
        },
        "coalitionName": f"com.apple.CoreSimulator.SimDevice.{device.udid}",
        "exception": {"type": "EXC_CRASH", "signal": "SIGABRT", "rawCodes": [0, 0]},
        "termination": {"code": 6, "namespace": "SIGNAL", "indicator": "Abort trap: 6"},
        "faultingThread": 0,
        "threads": [{"triggered": True, "queue": "com.apple.main-thread", "frames": frames}],
        "usedImages": [
            {"name": image, "arch": "arm64", "base": (index + 1) << 32, "source": "P"}
            for index, image in enumerate(images)
        ],
    }
    folder.mkdir(parents=True, exist_ok=True)
    # A second report within one second gets a number.
    endings = itertools.chain([""], (f".{number:03}" for number in itertools.count()))
    paths = (folder / f"{name}-{now:%Y-%m-%d-%H%M%S}{ending}.ips" for ending in endings)
    first_line = json.dumps(header, separators=(",", ":"))
    rest = json.dumps(body, indent=2, separators=(",", " : "))
    next(path for path in paths if not path.exists()).write_text(f"{first_line}\n{rest}\n")
