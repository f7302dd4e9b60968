"""Setting a device's conditions, reading them back, and putting back what was there before."""

import asyncio
import secrets
import weakref
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any

from podium_actors.automation.conditions.changes import PRIVATE, Change, Changes
from podium_actors.automation.conditions.forms import Conditions
from podium_actors.automation.reports import Report
from podium_actors.devices.actor import Claim
from podium_actors.devices.backends import Backends
from podium_actors.devices.capabilities import Orientation
from podium_actors.devices.controls import CONDITIONS, About, Dial, Reading, Value
from podium_actors.devices.device import Observer, Operator
from podium_actors.errors import Code, PodiumError, UndeliveredError, excerpt
from podium_actors.formats import text_sizes
from podium_actors.runtime.deadline import Deadline, comes_true
from podium_actors.runtime.host import Host
from podium_actors.runtime.shield import uninterrupted

RESTORE_LIMIT_S = 20.0  # for each condition, whatever is left of the call's deadline
ORIENTATION = "orientation"  # on record like a condition, though it has no dial
_READ_BACK_S = 3.0
_loan_of_turn: weakref.WeakKeyDictionary[Claim, str] = weakref.WeakKeyDictionary()


class Applied(Report):
    applied: dict[str, Any] | None = None  # as read back, where the device tells
    before: dict[str, Any] | None = None
    unverified: list[str] | None = None  # accepted by the device, which cannot be asked
    bundle_id: str | None = None
    next: list[str] | None = None


class Restored(Report):
    restored: list[str] | None = None
    not_restored: dict[str, str] | None = None  # with the reason


async def foreground(observer: Observer) -> str:
    controls = observer.driver.controls
    return (await observer.read(controls.foreground, lambda b: b.foreground(), "front")).value


async def app_in_front(observer: Observer) -> str:
    """For a call that names no app. After a crash or a reset, it does not mean the home screen."""
    app, backends = await foreground(observer), observer.driver.controls.foreground
    if (await observer.read(backends, lambda b: b.is_home_screen(app))).value:
        raise UndeliveredError(
            Code.NOT_FOUND,
            f"No app is in front on {observer.device.id}, only the home screen ({app}).",
            "Give a bundleId, or start the app with app_launch.",
        )
    return app


async def identity(observer: Observer) -> str:
    backends = observer.driver.controls.identity
    if not backends.in_order:
        return observer.device.id
    return (await observer.read(backends, lambda b: b.identity())).value


async def changes_of(operator: Operator, host: Host) -> Changes:
    return await Changes.open(operator.device, await identity(operator), host.settings)


def dial_of(observer: Observer, name: str) -> Dial:
    if dial := observer.driver.controls.dials.get(name):
        return dial
    raise UndeliveredError(
        Code.UNSUPPORTED,
        f"The condition {name} cannot be set or read on {observer.device.id}.",
        f"Use {CONDITIONS[name]}.",
    )


async def reading(observer: Observer, dial: Dial, about: About) -> Reading | None:
    return (await observer.read(Backends(dial), lambda d: d.get(about))).value


async def apply(operator: Operator, conditions: Conditions, host: Host, loan: str = "") -> Applied:
    """All of them or, after a failure, none. They stand until `restore`, or their loan's end."""
    wanted = [(name, dial_of(operator, name), i, value) for name, i, value in conditions.wanted]
    if not wanted:
        return Applied()
    app = conditions.bundle_id or ""
    if not app and any(dial.per_app for _, dial, _, _ in wanted):
        app = await app_in_front(operator)
    loan = loan or _loan_of_turn.get(operator.turn.claim, "")
    changes = await changes_of(operator, host)
    await _undo(operator, changes, lambda change: change.overdue)
    made: list[Change] = []
    applied: dict[str, Value] = {}
    before: dict[str, Value] = {}
    unverified: list[str] = []
    try:
        for name, dial, item, asked in wanted:
            about = About(app if dial.per_app else "", item)
            found = await reading(operator, dial, about)
            value = asked
            if name == "fontScale" and asked in text_sizes.STEPS:
                value = text_sizes.stepped(found.value if found else 1, asked)
            change = changes.add((name, about), value, found, loan, usual=dial.usual)
            made.append(change)
            await changes.save()  # first, so that a server killed in between leaves a record
            try:
                # Or a change still under way could land after its own undoing.
                shown = await uninterrupted(_set(operator, dial, change, readable=bool(found)))
            except UndeliveredError:
                changes.remove(made.pop())
                raise
            applied[change.label] = _told(name, shown.value if shown else asked)
            before |= {change.label: _told(name, found.value)} if found else {}
            unverified += [] if shown else [change.label]
        advice = await _for_running_apps(operator, conditions, [dial for _, dial, _, _ in wanted])
    except BaseException as error:
        undone = _undo(operator, changes, lambda change: any(change is each for each in made))
        left = (await uninterrupted(undone)).not_restored
        if left and isinstance(error, PodiumError):
            error.message += f" Not put back: {', '.join(left)}."
        raise
    finally:
        changes.merge_repeats()
        await changes.save()
    return Applied(
        applied=applied,
        before=before or None,
        unverified=unverified or None,
        next=advice,
        bundle_id=app if any(change.about.app for change in made) else None,
    )


@asynccontextmanager
async def on_record(
    operator: Operator, host: Host, name: str, value: Value, before: Reading | None = None
) -> AsyncIterator[None]:
    """For a change that the block makes by other means than a dial, so that `restore` undoes it."""
    changes = await changes_of(operator, host)
    loan = _loan_of_turn.get(operator.turn.claim, "")
    usual = None
    if not before:
        dial = dial_of(operator, name)
        before, usual = await reading(operator, dial, About()), dial.usual
    change = changes.add((name, About()), value, before, loan, usual=usual)
    await changes.save()
    try:
        yield
    except UndeliveredError:
        changes.remove(change)
        raise
    finally:
        changes.merge_repeats()
        await changes.save()


async def rotate(operator: Operator, orientation: Orientation) -> str:
    """Gives the backend's name."""
    operator.device.extent.forget()
    served = await operator.write(operator.driver.rotation, lambda b: b.rotate(orientation))
    return served.backend


async def restore(operator: Operator, host: Host, loan: str = "") -> Restored:
    """Puts back the standing changes, or a loan's. It has its own deadline, and outlasts a cancel.

    What fails is reported and stays on record for the next try.
    """

    async def work() -> Restored:
        changes = await changes_of(operator.until(Deadline.after(RESTORE_LIMIT_S)), host)
        return await _undo(operator, changes, lambda c: c.loan == loan or c.overdue)

    return await uninterrupted(work())


async def restore_own(operator: Operator, host: Host) -> Restored:
    """What a `restore` step means: inside `borrowed`, that block's changes."""
    return await restore(operator, host, _loan_of_turn.get(operator.turn.claim, ""))


def new_loan() -> str:
    """For `apply` and `restore` in different turns. If this server dies, the next returns it."""
    return secrets.token_hex(6)


class Borrowed:
    """`restored` is filled in when the block ends."""

    def __init__(self, applied: Applied) -> None:
        self.applied = applied
        self.restored = Restored()


@asynccontextmanager
async def borrowed(
    operator: Operator, conditions: Conditions, host: Host
) -> AsyncIterator[Borrowed]:
    """Whatever is set within this turn is put back too, also after a failure or a cancel."""
    claim, loan = operator.turn.claim, new_loan()
    outer = _loan_of_turn.get(claim, "")
    try:
        held = Borrowed(await apply(operator, conditions, host, loan))
    except asyncio.CancelledError:  # it may have come while the finished loan was written down
        with suppress(PodiumError):
            await restore(operator, host, loan)
        raise
    _loan_of_turn[claim] = loan
    try:
        yield held
    finally:
        _loan_of_turn[claim] = outer
        try:
            held.restored = await restore(operator, host, loan)
        except PodiumError as error:
            held.restored = Restored(not_restored={"all": error.message})


async def _for_running_apps(
    operator: Operator, conditions: Conditions, dials: Sequence[Dial]
) -> list[str] | None:
    """Restarts the named app if it would not notice otherwise; with none named, says so."""
    if not any(dial.at_launch for dial in dials):
        return None
    if not (app := conditions.bundle_id):
        return ["Apps that run keep their locale: call app_launch with restart:true."]
    apps = operator.driver.apps
    if (await operator.read(apps, lambda b: b.app_state(app))).value.running:
        await operator.write(apps, lambda b: b.terminate(app))
        await operator.write(apps, lambda b: b.launch(app))
    return None


async def _set(operator: Operator, dial: Dial, change: Change, *, readable: bool) -> Reading | None:
    operator = operator.until(min(operator.deadline, Deadline.after(RESTORE_LIMIT_S)))
    await operator.write(Backends(dial), lambda d: d.set(change.value, change.about))
    return await _read_back(operator, dial, change, change.value) if readable else None


async def _read_back(
    operator: Operator, dial: Dial, change: Change, wanted: Value
) -> Reading | None:
    found: Reading | None = None

    async def agrees() -> bool:
        nonlocal found
        try:
            found = await reading(operator, dial, change.about)
        except UndeliveredError as error:  # the read is; the write before it was delivered
            raise PodiumError.like(error) from None
        return found is None or found.value == wanted or dial.agrees(wanted, found.value)

    if await comes_true(agrees, _READ_BACK_S):
        return found
    shows = excerpt(str(_told(change.condition, found and found.value)), 200)
    raise PodiumError(
        Code.COMMAND_FAILED,
        f"{operator.device.id} accepted {change.label}, but still reports {shows}.",
        "A passcode, a policy or the maker's own settings may hold it: change it on the device.",
    )


async def _undo(operator: Operator, changes: Changes, chosen: Callable[[Change], bool]) -> Restored:
    restored, failed = [], {}
    stuck: PodiumError | None = None
    for change in [each for each in reversed(changes.entries) if chosen(each)]:
        if later := changes.after(change):
            later.before = change.before  # the later change stays, and inherits the debt
        elif change.before is None:
            failed[change.label] = "The device does not tell what it was."
        else:
            try:
                if stuck:
                    raise stuck
                await _put_back(operator, change, change.before)
            except PodiumError as error:
                stuck = error if error.code in (Code.TIMEOUT, Code.OUTCOME_UNKNOWN) else None
                if error.code is not Code.NOT_FOUND:  # else the app has gone, and its state too
                    failed[change.label], change.owner = error.message, None
                    await changes.save()
                    continue
            else:
                restored.append(change.label)
        changes.remove(change)
        await changes.save()
    return Restored(restored=list(dict.fromkeys(restored)), not_restored=failed or None)


async def _put_back(operator: Operator, change: Change, before: Reading) -> None:
    operator = operator.until(Deadline.after(RESTORE_LIMIT_S))
    if change.condition == ORIENTATION:
        await rotate(operator, Orientation(before.value))
        return
    dial = dial_of(operator, change.condition)
    if await reading(operator, dial, change.about) != before:
        operator.device.extent.forget()  # it may turn the screen
        await operator.write(Backends(dial), lambda d: d.put_back(before, change.about))
        await _read_back(operator, dial, change, before.value)


def _told(name: str, value: Value) -> Value:
    if name == PRIVATE:
        return f"{len(value or '')} characters"
    return f"{len(value['points'])} points" if name == "route" else value
