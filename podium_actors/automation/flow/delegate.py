"""A flow that goes whole to the Maestro program, as one opaque step."""

from collections.abc import Collection, Mapping

from podium_actors.automation.acting.effects import Surroundings
from podium_actors.automation.confinement import serves_a_guest
from podium_actors.automation.flow.model import Flow, FlowResult, Status, StepResult, Watcher
from podium_actors.automation.steps import READ_GRACE_S
from podium_actors.bridges.maestro import Run
from podium_actors.devices.backends import Backends
from podium_actors.devices.device import Intruder, Operator
from podium_actors.errors import Code, PodiumError, excerpt, invalid
from podium_actors.formats.maestro_text import complaint
from podium_actors.formats.variables import placeholder
from podium_actors.runtime.deadline import Deadline, now
from podium_actors.runtime.programs import NotInstalledError
from podium_actors.runtime.user_files import suffix_of

KEPT_OUTPUT = 4_000
_STATUS: dict[str, Status] = {
    "passed": "passed",
    "skipped": "skipped",
    "failed": "retried",
    "unfinished": "warned",
}


class _Program(Intruder):
    name = "maestro"

    async def ready(self) -> None:
        pass


def delegated(flow: Flow, around: Surroundings) -> bool:
    is_yaml = flow.text or (flow.path and suffix_of(flow.path) != ".json")
    return not flow.native or bool(around.host.settings.disable_native and is_yaml)


async def require_runnable(flow: Flow, around: Surroundings, filled: Collection[str] = ()) -> None:
    """To be asked of every flow of a suite before the first one starts.

    `filled` are the names that stand for a value in its `{{ }}`.
    """
    if not delegated(flow, around):
        return
    settings, why = around.host.settings, "; ".join(flow.needs[:5]) or "PODIUM_DISABLE_NATIVE"
    if serves_a_guest(settings):
        raise PodiumError(
            Code.UNSUPPORTED,
            f"No step was run: the flow needs the Maestro program for {why}, which a lab's host "
            "does not run, since it could reach that host's files.",
            "Take that out of the flow, or run it on one of your own machine's devices.",
        )
    if settings.path_root or settings.url_schemes:
        raise PodiumError(
            Code.UNSUPPORTED,
            f"No step was run: the flow needs the Maestro program for {why}, and that would not "
            "keep to PODIUM_PATH_ROOT and PODIUM_URL_SCHEMES.",
            "Take that out of the flow, or unset those settings.",
        )
    if name := min(flow.placeholders.intersection(filled), default=None):
        raise invalid(
            f"No step was run: the flow needs the Maestro program for {why}, and that would take "
            f"{placeholder(name)} for text.",
            f"Write ${{{name}}} there, and pass it in env.",
        )
    try:
        await around.directory.maestro.program.require()
    except NotInstalledError as error:
        raise PodiumError(
            Code.TOOLCHAIN_MISSING,
            f"No step was run: the flow needs the Maestro program for {why}. {error.message}",
            f"{error.remediation} Or take that out of the flow.",
        ) from None


async def run_in_maestro(
    operator: Operator, flow: Flow, around: Surroundings, env: Mapping[str, str], watcher: Watcher
) -> FlowResult:
    await require_runnable(flow, around)
    maestro, device = around.directory.maestro, operator.device

    async def hand_over(_: _Program) -> Run:
        async with device.cleared():
            device.extent.forget()
            if flow.path:
                return await maestro.test(device.id, [flow.path], env=env)
            return await maestro.test_text(device.id, flow.text, env)

    whole = StepResult(i=0, action="maestro", name="The Maestro program")
    await watcher.before(operator, whole)
    began, done = now(), Run(-1, "", [], 0)
    try:
        done = (await operator.write(Backends(_Program()), hand_over, abortable=True)).value
    except PodiumError as error:
        whole.error = error
    if done.status and not whole.error:
        failed = next((f" at {excerpt(s.name)}" for s in done.steps if s.status == "failed"), "")
        said = excerpt(complaint(done.output[-KEPT_OUTPUT:])) or "it gave no reason."
        whole.error = PodiumError(
            Code.ASSERTION_FAILED if failed else Code.COMMAND_FAILED,
            f"Maestro failed{failed}: {said}",
            "Read rawOutput, and see where the app is with inspect_screen.",
        )
    whole.status = "failed" if whole.error else "passed"
    whole.duration_ms = round((now() - began) * 1000)
    await watcher.after(operator.until(Deadline.after(READ_GRACE_S)), whole)
    # Only its exit status is the verdict, so a step that it got over has not failed the flow.
    printed = [
        StepResult(i=i, action="maestro", name=step.name, status=_STATUS[step.status])
        for i, step in enumerate(done.steps)
    ]
    if whole.error:
        culprit = next((step for step in reversed(printed) if step.status == "retried"), None)
        if culprit:
            culprit.status, culprit.error = "failed", whole.error
        else:
            whole.i = len(printed)
            printed.append(whole)
    return FlowResult(
        flow=flow,
        steps=printed or [whole],
        duration_ms=whole.duration_ms,
        output=done.output[-KEPT_OUTPUT:],
        native=False,
        retries=done.retries,
    )
