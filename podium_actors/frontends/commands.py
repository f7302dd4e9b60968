"""The commands of `podium-actors`. A command's module is imported only when it is asked for.

To add one, add a line: its name, its module in this package, and its line of help. The module has
`add_arguments(parser)` and `run(args)`, which returns the exit code; `module:name` takes the two
from an object of the module instead. A `PodiumError` from `run` is printed, and exits with 2.
Help and completion call `add_arguments`, so heavy imports belong in `run`. A command that serves
devices starts with `serving.server_settings(args)`, which honours `--sandbox`.
"""

COMMANDS: dict[str, tuple[str, str]] = {
    # Looking
    "devices": ("terminal.machine:devices", "list the devices"),
    "snapshot": ("terminal.looking:snapshot", "list what is on the screen, with refs to act on"),
    "controls": ("terminal.looking:controls", "list only what can be acted on"),
    "find": ("terminal.looking:find", "list what a selector matches"),
    "tree": ("terminal.looking:tree", "print the screen's whole hierarchy"),
    "screenshot": ("terminal.looking:screenshot", "save a picture of the screen"),
    "measure": ("terminal.looking:measure", "give an element's margins, or the gaps between two"),
    "audit": ("terminal.looking:audit", "check the screen's layout and testability"),
    "logs": ("terminal.looking:logs", "collect, read or follow an app's log"),
    # Acting
    "tap": ("terminal.acting:tap", "tap a ref, a selector or a point"),
    "type": ("terminal.acting:type_text", "type text"),
    "swipe": ("terminal.acting:swipe", "swipe in a direction, or between two points"),
    "scroll": ("terminal.acting:scroll", "scroll, if asked until something shows"),
    "back": ("terminal.acting:back", "go back"),
    "key": ("terminal.acting:key", "press a key"),
    "wait": ("terminal.acting:wait", "wait for something to show, or to go"),
    "open": ("terminal.acting:open_url", "open a URL or a deep link"),
    "alert": ("terminal.acting:alert", "list, accept or dismiss a system dialog"),
    "app": ("terminal.apps:app", "install, launch, terminate or list apps"),
    "permission": ("terminal.apps:permission", "grant, revoke or reset an app's permissions"),
    "settings": ("terminal.apps:settings", "set or read conditions, such as dark mode or locale"),
    "boot": ("terminal.machine:boot", "start a simulator, an emulator or the browser"),
    "call": ("terminal.calling:call", "call any tool"),
    "tools": ("terminal.calling:tools", "list the tools, or one's arguments"),
    # Flows and projects
    "run": ("terminal.flows:run", "run a batch of steps"),
    "flow": ("terminal.flows:flow", "run, list, save, show or delete flows"),
    "waypoint": ("terminal.flows:waypoint", "mark a screen, or get back to it"),
    "test": ("terminal.testing:test", "run flows on all devices, with JUnit and HTML reports"),
    "init": ("terminal.flows:init", "make a folder a project"),
    "config": ("terminal.flows:config", "print or change the project's configuration"),
    # Servers and set-up
    "doctor": ("terminal.machine:doctor", "check the programs, the project and the devices"),
    "setup": ("terminal.machine:setup", "build and sign WebDriverAgent for an iOS device"),
    "daemon": ("terminal.machine:daemon", "list or stop the daemons behind these commands"),
    "completion": ("terminal.completion", "print the completion script for a shell"),
    "update": ("terminal.updating:update", "update this checkout"),
    "serve": ("web_commands:Serve", "serve MCP, a plain bridge and the dashboard over HTTP"),
    "trace": ("web_commands:ExportTrace", "write a run's trace as one HTML file"),
    "install": ("installing.command:Install", "add the server to an MCP client, or take it out"),
    "uninstall": ("installing.command:Uninstall", "take the server out of every MCP client"),
    "guide": ("guide", "print how an agent works with the tools, or a playbook"),
    "worker": ("worker", "offer this machine's devices to a lab, over NATS"),
    "demo": ("trials:Demo", "log in on 8 stand-in phones at once, one of which hangs"),
    "selftest": ("trials:Selftest", "check the drivers on a real device, changing nothing"),
    "init rive-e2e": ("rive:Kit", "write coverage-gated tests of a Rive file, overwriting nothing"),
    "rive": ("rive", "report on a .riv file, or run a Rive test kit"),
}
