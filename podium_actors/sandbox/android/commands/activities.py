"""Starting and stopping apps."""

from dataclasses import dataclass, field

from podium_actors.sandbox.android.handset import AndroidHandset
from podium_actors.sandbox.android.java import bad_argument
from podium_actors.sandbox.android.shell.process import Process
from podium_actors.sandbox.app.base import App
from podium_actors.sandbox.app.journal import Launch
from podium_actors.sandbox.arguments import ProgramError

MAIN = "android.intent.action.MAIN"
VIEW = "android.intent.action.VIEW"
SCAN = "android.intent.action.MEDIA_SCANNER_SCAN_FILE"
VALUED = {"-a", "-c", "-d", "-f", "-n", "-p", "-t", "--user", "--display", "--esn"}
EXTRAS = {"-e", "--es", "--ez", "--ei", "--el", "--ef", "--eu"}
SWITCHES = ("-W", "-S", "-D", "--brief", "--components", "--activity-", "--grant-")


@dataclass(slots=True)
class Intent:
    options: dict[str, str] = field(default_factory=dict)
    extras: dict[str, str] = field(default_factory=dict)

    @classmethod
    def parse(cls, command: str, args: list[str]) -> "Intent":
        intent, words = cls(), list(args)
        while words:
            word = words.pop(0)
            if len(words) < (word in VALUED) + 2 * (word in EXTRAS):
                raise bad_argument(command, f'Argument expected after "{word}"')
            if word in VALUED:
                intent.options[word] = words.pop(0)
            elif word in EXTRAS:
                name = words.pop(0)
                intent.extras[name] = words.pop(0)
            elif word.startswith(SWITCHES):
                intent.options[word] = ""
            elif word.startswith("-"):
                raise bad_argument(command, f"Unknown option: {word}")
            else:
                kind = "-d" if ":" in word else "-n" if "/" in word else "-p"
                intent.options = {"-a": VIEW if kind == "-d" else MAIN, kind: word} | intent.options
                break
        if not intent.options.keys() & {"-a", "-c", "-d", "-n", "-p"}:
            raise bad_argument(command, "No intent supplied")
        if "/" not in intent.options.get("-n", "/"):
            raise bad_argument(command, f"Bad component name: {intent.options['-n']}")
        return intent

    def describe(self) -> str:
        forms = {"-a": "act={}", "-c": "cat=[{}]", "-d": "dat={}", "-p": "pkg={}", "-n": "cmp={}"}
        parts = [form.format(self.options[o]) for o, form in forms.items() if o in self.options]
        return " ".join(["Intent {", *parts, *["(has extras)"][: len(self.extras)], "}"])

    def resolve(self, handset: AndroidHandset) -> App | None:
        get = self.options.get
        if component := get("-n"):
            package, _, activity = component.partition("/")
            exists = activity.removeprefix(package) == handset.activity(package)
            return handset.apps.get(package) if exists else None
        if url := get("-d"):
            apps = (app for app in handset.apps.values() if get("-p", app.id) == app.id)
            return next((app for app in apps if app.handles(url)), None)
        if get("-c") == "android.intent.category.HOME":
            return handset.launcher
        if get("-a", "").startswith("android.settings."):
            return handset.apps[handset.settings_id]
        return handset.apps.get(get("-p", ""))


async def am(process: Process) -> None:
    handset = process.device.handset
    match process.args:
        case ["start" | "start-activity", *args]:
            _start(process, Intent.parse("start", args))
        case ["broadcast", *args]:
            intent = Intent.parse("broadcast", args)
            path = intent.options.get("-d", "").removeprefix("file://")
            if intent.options.get("-a") == SCAN and process.device.files.is_file(path):
                process.device.conditions.scanned.append(path)
            process.say(f"Broadcasting: {intent.describe()}", "Broadcast completed: result=0")
        case ["force-stop", *_, package]:
            if app := handset.apps.get(package):
                handset.stop(app)
        case ["crash", package]:
            if (app := handset.apps.get(package)) and app.running:
                handset.crash(app)
        case ["force-stop" | "crash" as command]:
            raise bad_argument(command, f'Argument expected after "{command}"')
        case _:
            raise ProgramError(f"Unknown command: {' '.join(process.args[:1])}", 255)


def _start(process: Process, intent: Intent) -> None:
    device, options = process.device, intent.options
    handset, app = device.handset, intent.resolve(device.handset)
    url, component = options.get("-d", ""), options.get("-n", "")
    launch = Launch(options.get("-a", ""), url, app.id if app else "", component, intent.extras)
    device.journal.intents.add(launch)
    if app and "-S" in options:
        process.say(f"Stopping: {app.id}")
        handset.stop(app)
    process.say(f"Starting: {intent.describe()}")
    if not app:
        raise ProgramError(
            f"Error type 3\nError: Activity class {{{component}}} does not exist."
            if component
            else f"Error: Activity not started, unable to resolve {intent.describe()}",
            # Old releases report this failure with a status of success.
            int(device.api >= 26),
        )
    was_running = app.running
    if was_running and not url:
        process.warn(
            "Warning: Activity not started, its current task has been brought to the front"
        )
    handset.launch(app)
    if app.handles(url):
        app.open(url)
    if "-W" in options:
        process.say(
            "Status: ok",
            f"LaunchState: {'HOT' if was_running else 'COLD'}",
            f"Activity: {app.id}/{handset.activity(app.id)}",
            "TotalTime: 1",
            "WaitTime: 2",
            "Complete",
        )


async def monkey(process: Process) -> int:
    args, handset = process.args, process.device.handset
    if "-p" not in args[:-1] or not args[-1].isdecimal():
        raise ProgramError("** Error: Count not specified", 255)
    process.say(*(f"  bash arg: {arg}" for arg in args))
    app = handset.apps.get(args[args.index("-p") + 1])
    process.device.journal.intents.add(Launch(MAIN, app=app.id if app else ""))
    if not app:
        process.say("** No activities found to run, monkey aborted.")
        return 252
    handset.launch(app)
    process.say(f"Events injected: {args[-1]}", "## Network stats: elapsed time=9ms")
    return 0
