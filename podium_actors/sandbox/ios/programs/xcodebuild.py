"""`xcodebuild`, which here builds and runs only WebDriverAgent."""

import contextlib
import plistlib
from pathlib import Path
from xml.parsers.expat import ExpatError

from podium_actors.sandbox.arguments import Arguments, ProgramError
from podium_actors.sandbox.ios.bundles import make_app
from podium_actors.sandbox.ios.device import Device
from podium_actors.sandbox.ios.mac import Mac
from podium_actors.sandbox.ios.wda.server import Server
from podium_actors.sandbox.loop import HOST, pause
from podium_actors.sandbox.programs import Invocation

SCHEME = "WebDriverAgentRunner"
VALUED = (
    "-project", "-scheme", "-destination", "-derivedDataPath", "-xctestrun", "-configuration",
    "-sdk", "-destination-timeout", "-resultBundlePath", "-collect-test-diagnostics",
)  # fmt: skip
VARIABLES = ("USE_PORT", "USE_IP", "MJPEG_SERVER_PORT")
ONLY_COMMAND_LINE_TOOLS = (
    "xcode-select: error: tool 'xcodebuild' requires Xcode, but active developer directory "
    "'/Library/Developer/CommandLineTools' is a command line tools instance"
)


def _refusal(message: str, status: int) -> ProgramError:
    return ProgramError(f"xcodebuild: error: {message}", status)


def _failure(call: Invocation, stage: str, message: str) -> ProgramError:
    call.out(f"{message}\n")
    return ProgramError(f"\n** TEST {stage} FAILED **\n", 65)


async def xcodebuild(mac: Mac, call: Invocation) -> int:
    if not (xcode := mac.toolchain.xcode):
        raise ProgramError(ONLY_COMMAND_LINE_TOOLS)
    arguments = Arguments(call.argv[1:], VALUED)
    if arguments.has("-version"):
        call.out(f"Xcode {xcode[0]}.{xcode[1]}\nBuild version {xcode[0]}A100\n")
        return 0
    actions = {word for word in arguments.operands if "=" not in word}
    settings = call.env | dict(word.split("=", 1) for word in arguments.operands if "=" in word)
    if not actions & {"build-for-testing", "test-without-building", "test"}:
        raise _refusal(f"Unknown build action '{' '.join(actions)}'.", 65)
    if not arguments.has("-xctestrun"):
        _check_project(call, arguments)
    device = _destination(mac, arguments.value("-destination"))
    usual = mac.home / "Library/Developer/Xcode/DerivedData/WebDriverAgent"
    products = call.path(arguments.value("-derivedDataPath") or str(usual)) / "Build" / "Products"
    if actions & {"build-for-testing", "test"}:
        _check_signing(mac, call, device, settings.get("DEVELOPMENT_TEAM", ""))
        await pause(device.delays.wda_build)
        _build(products, device, settings)
        call.out("** TEST BUILD SUCCEEDED **\n")
    if actions & {"test-without-building", "test"}:
        variables = _runner_variables(call, arguments, products, device, settings)
        await _run(call, device, variables)
    return 0


def _check_project(call: Invocation, arguments: Arguments) -> None:
    name = arguments.value("-project") or "WebDriverAgent.xcodeproj"
    if not (call.path(name) / "project.pbxproj").exists():
        raise _refusal(f"'{name}' does not exist.", 66)
    if (scheme := arguments.value("-scheme")) != SCHEME:
        project = 'The project named "WebDriverAgent"'
        raise _refusal(f'{project} does not contain a scheme named "{scheme}".', 65)


def _destination(mac: Mac, specifier: str) -> Device:
    parts = dict(part.strip().partition("=")[::2] for part in specifier.split(","))
    device = mac.find(parts.get("id", ""))
    if not device or not device.available:
        message = "Unable to find a destination matching the provided destination specifier:"
        raise _refusal(f"{message}\n\t\t{{ {specifier.replace('=', ':')} }}", 70)
    if device.faults.developer_mode_off:
        advice = f"To use {device.model.name} for development, enable Developer Mode in Settings"
        raise _refusal(f"Developer Mode disabled. {advice} → Privacy & Security.", 70)
    return device


def _check_signing(mac: Mac, call: Invocation, device: Device, team: str) -> None:
    if device.simulated:
        return
    if not team:
        problem = f'Signing for "{SCHEME}" requires a development team.'
    elif not mac.toolchain.signed_in:
        problem = "No Accounts: Add a new account in Accounts settings."
    elif team not in {identity.team for identity in mac.toolchain.identities}:
        problem = f'No Account for Team "{team}". Add a new account in Accounts settings.'
    elif "-allowProvisioningUpdates" not in call.argv:
        problem = (
            f"No profiles for '{SCHEME}.xctrunner' were found. To enable automatic signing, "
            "pass -allowProvisioningUpdates to xcodebuild."
        )
    else:
        return
    raise _failure(call, "BUILD", f"error: {problem} (in target '{SCHEME}')")


def _runner(device: Device) -> str:
    """Its path within the products."""
    return f"Debug-{'iphonesimulator' if device.simulated else 'iphoneos'}/{SCHEME}-Runner.app"


def _build(products: Path, device: Device, settings: dict[str, str]) -> None:
    bundle_id = settings.get("PRODUCT_BUNDLE_IDENTIFIER", f"com.facebook.{SCHEME}") + ".xctrunner"
    team = settings.get("DEVELOPMENT_TEAM", "")
    make_app(products / _runner(device), bundle_id, device=not device.simulated, team=team)
    plan = {
        SCHEME: {
            "TestHostPath": f"__TESTROOT__/{_runner(device)}",
            "TestHostBundleIdentifier": bundle_id,
            "EnvironmentVariables": {name: settings.get(name, "") for name in VARIABLES},
        },
        "__xctestrun_metadata__": {"FormatVersion": 1},
    }
    sdk = "iphonesimulator" if device.simulated else "iphoneos"
    name = f"{SCHEME}_{sdk}{device.model.os_version}-arm64.xctestrun"
    (products / name).write_bytes(plistlib.dumps(plan))


def _runner_variables(
    call: Invocation, arguments: Arguments, products: Path, device: Device, settings: dict[str, str]
) -> dict[str, str]:
    """A test plan's file has the last word on the runner's environment, bar `TEST_RUNNER_`."""
    if name := arguments.value("-xctestrun"):
        try:
            settings = plistlib.loads(call.path(name).read_bytes())[SCHEME]["EnvironmentVariables"]
        except (OSError, KeyError, ValueError, ExpatError):
            raise _refusal(f"The xctestrun file '{name}' cannot be read.", 66) from None
        products = call.path(name).parent
    if not (runner := products / _runner(device)).exists():
        message = f"Cannot test target “{SCHEME}”: there is no test host at {runner}"
        raise _failure(call, "EXECUTE", f"Testing failed:\n\t{message}")
    return {
        name: call.env.get(f"TEST_RUNNER_{name}") or str(settings.get(name, ""))
        for name in VARIABLES
    }


def _obstacle(device: Device) -> str | None:
    if device.faults.unregistered:
        return (
            f"Unable to Install “{SCHEME}-Runner”. 0xe8008012 "
            "(This provisioning profile cannot be installed on this device.)"
        )
    if device.faults.untrusted_certificate:
        return (
            "The application could not be launched because the Developer App Certificate is not "
            "trusted. Its profile has not been explicitly trusted by the user."
        )
    if device.faults.automation_disabled:
        return (
            "The test runner failed to initialize for UI testing. "
            "(Underlying Error: Timed out while enabling automation mode.)"
        )
    return None


async def _run(call: Invocation, device: Device, variables: dict[str, str]) -> None:
    if device.state == "Shutdown":
        device.boot()
    await device.responsive.wait()
    await pause(device.boot_remaining + device.delays.wda_start)
    if obstacle := _obstacle(device):
        raise _failure(call, "EXECUTE", f"Testing failed:\n\t{obstacle}")
    server, on_host = Server(device), device.simulated
    async with server.running():
        call.out("Test Case '-[UITestingUITests testRunner]' started.\n")
        wanted = variables["USE_PORT"]
        for port in [int(wanted)] if wanted.isdecimal() else range(8100, 8200):
            with contextlib.suppress(OSError):
                bound = await server.listen(server.http, port, on_host=on_host)
                break
        else:
            problem = f"Failed to start web server on port {port}: Address already in use"
            raise _failure(call, "EXECUTE", problem)
        frames = variables["MJPEG_SERVER_PORT"]
        frames = frames if frames.isdecimal() else "9100"
        try:
            await server.listen(server.mjpeg, int(frames), on_host=on_host)
        except OSError:
            call.out(f"Cannot init screenshots broadcaster service on port {frames}\n")
        # Whatever USE_IP says, the sandbox listens on loopback alone.
        call.out(f"ServerURLHere->http://{variables['USE_IP'] or HOST}:{bound}<-ServerURLHere\n")
        await server.killed.wait()
    cause = "Test crashed with signal kill." if device.online else "Lost connection to the device."
    raise _failure(call, "EXECUTE", f"Testing failed:\n\t{cause}")
