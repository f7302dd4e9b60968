"""Fixtures for one device or several. Every pytest run loads this, so it imports little."""

import os
from collections.abc import Generator, Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from podium_actors.frontends.api.blocking import Device, Podium

_SCREENS_SHOWN = 4


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("podium-actors")
    group.addoption(
        "--podium-device",
        action="append",
        metavar="UDID",
        help="use this device; given several times, a podium_device test runs on each",
    )
    for flag, kind in (("--podium-sandbox", "Android"), ("--podium-sandbox-ios", "iOS")):
        about = f"use N stand-in {kind} devices in place of the real ones"
        group.addoption(flag, type=int, default=0, metavar="N", help=about)
    group.addoption("--podium-project", metavar="DIR", help="the project with the saved flows")


def pytest_configure(config: pytest.Config) -> None:
    about = "podium_devices(count): the podium_devices fixture gives exactly this many"
    config.addinivalue_line("markers", about)


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "podium_device" not in metafunc.fixturenames:
        return
    # Workers share the tests out instead: two of them must never meet on one device.
    if len(named := _named(metafunc.config)) > 1 and _workers(metafunc.config) == 1:
        metafunc.parametrize("podium_device", named, indirect=True)


@pytest.fixture(scope="session")
def podium(pytestconfig: pytest.Config) -> Iterator["Podium"]:
    """One podium-actors server for the whole session."""
    from podium_actors.frontends.api.blocking import Podium  # noqa: PLC0415 - only when used

    with Podium(
        sandbox=pytestconfig.getoption("podium_sandbox"),
        sandbox_ios=pytestconfig.getoption("podium_sandbox_ios"),
        project=pytestconfig.getoption("podium_project"),
    ) as server:
        evidence = _Evidence()
        pytestconfig.pluginmanager.register(evidence)
        yield server
        pytestconfig.pluginmanager.unregister(evidence)


@pytest.fixture
def podium_device(request: pytest.FixtureRequest, podium: "Podium") -> "Device":
    """The named device, or the only one. Each of xdist's workers has its own."""
    if udid := getattr(request, "param", None):
        return podium.device(udid)
    if _named(request.config) or _workers(request.config) > 1:
        return _share(request.config, podium, 1)[0]
    return podium.device()


@pytest.fixture
def podium_devices(request: pytest.FixtureRequest, podium: "Podium") -> list["Device"]:
    """The named devices, or all that are ready; as many as a `podium_devices` mark says."""
    mark = request.node.get_closest_marker("podium_devices")
    count = (mark.args[0] if mark.args else mark.kwargs.get("count")) if mark else None
    return _share(request.config, podium, count or 1)[:count]


def _named(config: pytest.Config) -> list[str]:
    return list(dict.fromkeys(config.getoption("podium_device") or ()))


def _workers(config: pytest.Config) -> int:
    """How many processes share the devices. Each has a sandbox of its own."""
    if config.getoption("podium_sandbox") or config.getoption("podium_sandbox_ios"):
        return 1
    return int(getattr(config, "workerinput", {}).get("workercount", 1))


def _share(config: pytest.Config, podium: "Podium", least: int) -> list["Device"]:
    every = [podium.device(udid) for udid in _named(config)] or podium.devices()
    workers = _workers(config)
    if workers > 1:
        worker = int(os.environ["PYTEST_XDIST_WORKER"].removeprefix("gw"))
        every = sorted(every, key=lambda device: device.udid)[worker % workers :: workers]
    if len(every) < least:
        # Not a skip: a run that tested nothing must not pass.
        pytest.fail(
            f"This test needs {least} device(s) and has {len(every)}. Attach more, or pass "
            f"--podium-sandbox {least}.",
            pytrace=False,
        )
    return every


class _Evidence:
    """Adds the screens of a failed test's devices to its report."""

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if report.failed and report.when == "call":
            given = getattr(item, "funcargs", {})
            devices = filter(None, [given.get("podium_device"), *given.get("podium_devices", ())])
            for udid, device in list({d.udid: d for d in devices}.items())[:_SCREENS_SHOWN]:
                report.sections.append((f"Screen of {udid}", _screen_of(device)))
        return report


def _screen_of(device: "Device") -> str:
    from podium_actors.errors import PodiumError  # noqa: PLC0415 - only when used
    from podium_actors.frontends.terminal.text import inert  # noqa: PLC0415

    try:
        return inert(f"{device.snapshot().text}\n{device.screenshot()['path']}")
    except PodiumError as error:
        return inert(f"It could not be read. {error.message}")
