"""The commands of `podium-actors`. A command's module is imported only when it is asked for.

To add one, add a line: its name, its module in this package, and its line of help. The module has
`add_arguments(parser)` and `run(args)`, which returns the exit code; `module:name` takes the two
from an object of the module instead. A `PodiumError` from `run` is printed, and exits with 2.
Completion calls every `add_arguments`, so heavy imports belong in `run`. A command that serves
devices starts with `serving.server_settings(args)`, which honours `--sandbox`.
"""

COMMANDS: dict[str, tuple[str, str]] = {
    # Servers and set-up
    "demo": ("trials:Demo", "log in on 8 stand-in phones at once, one of which hangs"),
    "selftest": ("trials:Selftest", "check the drivers on a real device, changing nothing"),
    "init": ("rive:Init", "write a test kit: init rive-e2e"),
    "rive": ("rive", "report on a .riv file, or run a Rive test kit"),
}
