"""The Mac's programs, and the backends that they make for one device."""

import asyncio

from podium_actors.bridges.idb import INSTALL_COMPANION, INSTALL_LIBRARY, Idb
from podium_actors.bridges.mobilecli import mobilecli_program
from podium_actors.bridges.wda_build import WdaBuild, WdaTools
from podium_actors.bridges.xcode import INSTALL_XCODE, Xcode
from podium_actors.devices.backends import Backends
from podium_actors.devices.capabilities import Driver
from podium_actors.devices.ios.controls import ios_controls, of_phone, of_simulator
from podium_actors.devices.ios.idb_ui import IdbTouch, IdbUi
from podium_actors.devices.ios.inventory import PHONE, Inventory
from podium_actors.devices.ios.linked import Presence
from podium_actors.devices.ios.logs import PhoneLog, SimulatorLog, syslog_program
from podium_actors.devices.ios.mobilecli_ui import MobilecliUi
from podium_actors.devices.ios.phone import Devicectl, WdaApps
from podium_actors.devices.ios.recording import PhoneCamera, PhoneRecorder
from podium_actors.devices.ios.simulator import Simctl
from podium_actors.devices.ios.stills import DevicectlCamera, Idevicescreenshot
from podium_actors.devices.ios.usage import HostProcesses
from podium_actors.devices.ios.wda_ui import WdaSight, WdaUi
from podium_actors.devices.ios.webviews import ios_pages, proxy_check
from podium_actors.devices.sources import Check, DeviceInfo
from podium_actors.runtime.host import Host
from podium_actors.runtime.supervision import Handle


class Toolbox:
    def __init__(self, host: Host) -> None:
        self.xcode = Xcode(host)
        self.inventory = Inventory(self.xcode)
        self._host = host
        self._wda_tools = WdaTools(host)
        self._idb = Idb(host.settings)
        self._mobilecli = mobilecli_program(host.settings)

    def driver(
        self, info: DeviceInfo, parent: Handle, presence: Presence, url: str | None, *, listed: bool
    ) -> Driver:
        """`url` is of an agent that the user runs. `listed` is whether Xcode knows the device."""
        host, xcode, udid, phone = self._host, self.xcode, info.udid, info.platform == PHONE
        origin = url or WdaBuild(self._wda_tools, udid, phone=phone)
        wda = WdaUi(host, udid, origin, parent, presence)
        mobilecli = MobilecliUi(host, self._mobilecli, udid, parent, presence)
        ui: list[IdbUi | WdaUi | MobilecliUi] = [wda, mobilecli]
        simctl: list[Simctl] = []
        devicectl: list[Devicectl] = []
        recorder: list[PhoneRecorder] = []
        stills: list[DevicectlCamera | PhoneCamera | Idevicescreenshot] = []
        controls = ios_controls(host, wda)
        if listed and phone:
            devicectl.append(Devicectl(xcode, udid, presence))
            stills.append(DevicectlCamera(xcode, udid))
            controls = of_phone(controls, xcode, udid, presence)
        elif listed:
            simctl.append(Simctl(xcode, udid, presence))
            # The user who names a WebDriverAgent for a simulator wants it used.
            ui.insert(1 if url else 0, idb := IdbUi(host, self._idb, simctl[0], parent))
            forget = self.inventory.simulators.forget
            controls = of_simulator(controls, xcode, simctl[0], idb, forget)
        if phone:
            recorder.append(PhoneRecorder(host, self._idb, udid, parent, presence))
            stills += [PhoneCamera(recorder[0], self._idb), Idevicescreenshot(host, udid)]
        sight = [WdaSight(b) if isinstance(b, WdaUi) else b for b in ui]
        return Driver(
            screen=Backends(*ui),
            display=Backends(*sight, *simctl, *stills),
            camera=Backends(*sight, *simctl, *stills),
            touch=Backends(*(IdbTouch(b) if isinstance(b, IdbUi) else b for b in ui)),
            keys=Backends(*ui),
            keyboard=Backends(*ui),
            typing=Backends(*ui),
            apps=Backends(*simctl, *devicectl, WdaApps(wda, *simctl)),
            rotation=Backends(*ui),
            location=Backends(*simctl) if simctl else Backends(wda),
            recording=Backends(*simctl, *recorder, lacking=INSTALL_XCODE),
            auditing=Backends(wda),
            logs=Backends((PhoneLog if phone else SimulatorLog)(host, xcode, udid)),
            sampling=Backends(
                *([] if phone else [HostProcesses(host, xcode, udid)]),
                lacking="Profile on a simulator, or use Instruments for the phone.",
            ),
            pages=ios_pages(
                host.settings,
                udid,
                parent,
                xcode if simctl else None,
                (self._mobilecli, mobilecli.link),
            ),
            controls=controls,
            taps_in_pixels=False,
            layout_unit="pt",
            smallest_target=44,
            unity_platform="IPhonePlayer",
            ui_links=(wda.link, mobilecli.link),  # idb needs no XCTest session, so it may stay
        )

    async def checks(self) -> list[Check]:
        """It looks afresh, so a program that was installed a moment ago is used from now on."""
        tools, settings = self._wda_tools, self._host.settings
        syslog = syslog_program(settings)
        sought = (self._idb.companion, self._mobilecli, tools.project, tools.xcodebuild)
        companion, mobilecli, project, xcodebuild, iproxy, has_syslog, _ = await asyncio.gather(
            *(program.find() for program in (*sought, tools.iproxy, syslog, self.xcode.xcrun))
        )
        library = await self._idb.has_library()
        idb_fixes = [INSTALL_COMPANION] * (not companion) + [INSTALL_LIBRARY] * (not library)
        wda = bool(settings.wda_url or settings.wda_urls or (project and xcodebuild))
        wda_fix = INSTALL_XCODE if project else tools.project.program.install
        return [
            Check("idb", not idb_fixes, " ".join(idb_fixes), IdbUi.name),
            Check("wda", wda, wda_fix, WdaUi.name),
            Check("iproxy", bool(iproxy), tools.iproxy.program.install),
            Check("mobilecli", bool(mobilecli), self._mobilecli.program.install, MobilecliUi.name),
            Check(syslog.program.name, bool(has_syslog), syslog.program.install),
            await proxy_check(settings),
        ]
