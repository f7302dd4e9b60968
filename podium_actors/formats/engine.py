"""What AltTester and a page's `__podiumEngine` have in common: objects and errors."""

from typing import Annotated, Any, Literal

import msgspec

from podium_actors.errors import Code, PodiumError, excerpt

By = Literal["name", "path", "component", "text", "id"]
# Unity's own are 32-bit integers. The bounds also keep out what is not a number.
Pixels = Annotated[float, msgspec.Meta(ge=-(2**31), le=2**31)]

_GONE = Code.NOT_FOUND, "Find the object again with engine_inspect."
_NO_SUCH_CLASS = Code.NOT_FOUND, "Give the component with its namespace, and its assembly."
_BAD_PARAMETERS = Code.INVALID_ARGUMENT, "Pass parameters as the method declares them."
_NO_INPUT = "ALTTESTERNotAddedAsDefineVariable"  # comes as the message of an unknownError
_REFUSALS = {
    "notFound": _GONE,
    "objectNotFound": _GONE,
    "componentNotFound": _NO_SUCH_CLASS,
    "assemblyNotFound": _NO_SUCH_CLASS,
    "methodNotFound": (Code.NOT_FOUND, "Check the method's name, and that it was not stripped."),
    "methodWithGivenParametersNotFound": _BAD_PARAMETERS,
    "failedToParseMethodArguments": _BAD_PARAMETERS,
    "invalidParameterType": _BAD_PARAMETERS,
    "couldNotParseJsonString": _BAD_PARAMETERS,
    "invalidPath": (Code.INVALID_ARGUMENT, "A path looks like //Canvas/Menu//*[@text=Play]."),
    "invalidCommand": (Code.UNSUPPORTED, "Build with Managed Stripping Level set to Minimal."),
}


class EngineObject(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    id: int | str
    name: str
    x: Pixels
    y: Pixels
    enabled: bool | None = None
    offscreen: bool = False
    type: str | None = None


class Found(msgspec.Struct, frozen=True, gc=False):
    object: EngineObject
    original: dict[str, Any]  # AltTester wants it back whole


class GameSize(msgspec.Struct, frozen=True):
    x: Annotated[float, msgspec.Meta(ge=1, le=2**31)]
    y: Annotated[float, msgspec.Meta(ge=1, le=2**31)]


def parse_objects(data: object) -> list[Found]:
    """An answer that is no list of objects is an error, never an empty scene."""
    if not (isinstance(data, list) and all(isinstance(each, dict) for each in data)):
        raise unreadable("it is not a list of objects")
    try:
        return [
            Found(msgspec.convert({"name": "", **each}, EngineObject, strict=False), each)
            for each in data
        ]
    except msgspec.ValidationError as error:
        raise unreadable(error) from None


def parse_size(data: object) -> GameSize:
    try:
        return msgspec.convert(data, GameSize)
    except msgspec.ValidationError as error:
        raise unreadable(f"the size of its screen: {error}") from None


def in_tap_space(data: object, size: GameSize, width: int, height: int) -> list[Found]:
    """AltTester's objects, each once: it lists one for every way by which a path reaches it."""

    def placed(each: EngineObject) -> EngineObject:
        return msgspec.structs.replace(
            each,
            x=round(each.x * width / size.x),
            y=round((size.y - each.y) * height / size.y),
            type=each.type or None,
            # Also what no camera sees, which is given as (-1, -1).
            offscreen=not (0 <= each.x <= size.x and 0 <= each.y <= size.y),
        )

    once = {each.object.id: each for each in parse_objects(data)}
    return [Found(placed(each.object), each.original) for each in once.values()]


def unreadable(why: object) -> PodiumError:
    return PodiumError(
        Code.UNREADABLE,
        f"The game's answer makes no sense: {excerpt(str(why))}.",
        "Compare its bridge with docs/canvas-and-engines.md, or update its AltTester SDK.",
    )


def refusal(command: str, error: object) -> PodiumError:
    details = error if isinstance(error, dict) else {"message": error}
    kind = excerpt(str(details.get("type") or "an error"), 60)
    code, remedy = _REFUSALS.get(kind, (Code.COMMAND_FAILED, "See the game's log."))
    message = excerpt(str(details.get("message") or "no reason was given"))
    if message == _NO_INPUT:
        code, remedy = Code.UNSUPPORTED, "Add ALTTESTER to the build's Scripting Define Symbols."
    return PodiumError(code, f"The game answered {command} with {kind}: {message}", remedy)
