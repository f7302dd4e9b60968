"""Stand-in phones for the demo, the tests and the benchmark.

They speak the real wire protocols, and share no code with the product that they stand in front of.
"""

from podium_actors.sandbox.android.apk import make_apk
from podium_actors.sandbox.android.phone import AndroidPhone
from podium_actors.sandbox.app.demo_state import APP_ID
from podium_actors.sandbox.app.faults import Delays, Faults
from podium_actors.sandbox.ios.bundles import make_app
from podium_actors.sandbox.ios.device import Model
from podium_actors.sandbox.ios.faults import Identity
from podium_actors.sandbox.ios.phone import IosPhone
from podium_actors.sandbox.ios.programs import USUAL_PROGRAMS
from podium_actors.sandbox.phone import AppState
from podium_actors.sandbox.process import SandboxError, SandboxProcess
from podium_actors.sandbox.sandbox import Sandbox

__all__ = [
    "APP_ID",
    "USUAL_PROGRAMS",
    "AndroidPhone",
    "AppState",
    "Delays",
    "Faults",
    "Identity",
    "IosPhone",
    "Model",
    "Sandbox",
    "SandboxError",
    "SandboxProcess",
    "make_apk",
    "make_app",
]
