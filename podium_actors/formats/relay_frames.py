"""Version 1 of the frames that OmniDebugLink's SDKs exchange with a relay."""

from typing import Any

import msgspec

MAX_TASKS = 500
PONG = '{"v":1,"type":"pong"}'


class Announced(msgspec.Struct, frozen=True, rename="camel"):
    type: str
    description: Any = None
    payload_schema: Any = None  # a JSON Schema, or its text

    @property
    def schema(self) -> Any:  # noqa: ANN401 - any JSON
        if isinstance(self.payload_schema, str):
            try:
                return msgspec.json.decode(self.payload_schema)
            except (msgspec.DecodeError, RecursionError):
                pass
        return self.payload_schema

    @property
    def parameters(self) -> set[str]:
        return set(_part(self.schema, "properties"))

    @property
    def required(self) -> list[str]:
        names = self.schema.get("required") if isinstance(self.schema, dict) else None
        return [name for name in names if isinstance(name, str)] if isinstance(names, list) else []

    def parameter(self, name: str) -> dict[str, Any]:
        return _part(_part(self.schema, "properties"), name)


def _part(schema: object, key: str) -> dict[str, Any]:
    part = schema.get(key) if isinstance(schema, dict) else None
    return part if isinstance(part, dict) else {}


class Hello(msgspec.Struct, frozen=True, tag="hello"):
    v: int
    client: dict[str, Any] = {}
    tasks: list[Announced] = []

    @property
    def read_only(self) -> bool:
        return self.client.get("actionsEnabled") is False

    def task(self, name: str) -> Announced | None:
        return next((task for task in self.tasks if task.type == name), None)


class Heartbeat(msgspec.Struct, frozen=True, tag="ping"):
    v: int


class Outcome(msgspec.Struct, frozen=True, tag="result", rename="camel"):
    v: int
    request_id: str
    ok: Any = False
    result: Any = None
    error: Any = None


Frame = Hello | Heartbeat | Outcome


def frame_of(message: dict[str, Any]) -> Frame | None:
    """None for what the protocol says to ignore."""
    try:
        frame: Frame = msgspec.convert(message, Frame)
    except msgspec.ValidationError:
        return None
    if isinstance(frame, Hello):
        frame = msgspec.structs.replace(frame, tasks=frame.tasks[:MAX_TASKS])
    return frame if frame.v == 1 else None


def task_frame(request_id: str, name: str, payload: dict[str, Any]) -> bytes:
    task = {"type": name, "payload": payload}
    return msgspec.json.encode({"v": 1, "type": "task", "requestId": request_id, "task": task})
