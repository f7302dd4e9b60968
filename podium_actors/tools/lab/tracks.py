"""Moving tracks from a host's own trace into the run's."""

import base64
import shutil
from collections.abc import Mapping

from podium_actors.automation.runs.trace import Trace, Track
from podium_actors.runtime.deadline import now
from podium_actors.runtime.files import safe_name
from podium_actors.runtime.threads import offload
from podium_actors.tools.lab.wire import Json


async def exported(trace: Trace) -> Json:
    """Masked, and with its screenshots, which then leave this host's disk."""

    def export() -> Json:
        files = {p.name: base64.b64encode(p.read_bytes()).decode() for p in trace.folder.glob("*")}
        shutil.rmtree(trace.folder, ignore_errors=True)
        return {**trace.as_json(), "files": files}

    return {**await offload(export, owner="traces"), "nowMs": trace.ms_at(now())}


async def absorb(
    theirs: Json, host: str, trace: Trace, steps: Mapping[int, int] | None = None
) -> list[Track]:
    """`steps` renumbers. The two clocks are taken to agree at this moment."""
    began = now() - theirs["nowMs"] / 1000
    for name, data in theirs["files"].items():
        await trace.keep_file(f"{safe_name(name.partition('.')[0])}.png", base64.b64decode(data))
    screens = [
        trace.number_of_rows(
            screen["name"],
            tuple(screen["bounds"]),
            tuple((role, i, name, v, tuple(r)) for role, i, name, v, r in screen["elements"]),
        )
        for screen in theirs["screens"]
    ]

    def renumbered(keys: Json) -> Json:
        return keys | {k: steps[keys[k]] for k in ("i", "step") if steps and keys.get(k) in steps}

    tracks = []
    for given in theirs["tracks"]:
        track = Track(trace, given["name"], None)
        track.udid = f"{host}/{given['udid']}" if host else given["udid"]
        track.about = {key: given[key] for key in ("platform", "device")}
        track.status, track.metrics = given["status"], given["metrics"]
        track.conditions = given["conditions"]
        track.failure = renumbered(given["failure"]) if "failure" in given else None
        track.began = began + given["atMs"] / 1000
        track.ended = track.began + given["durationMs"] / 1000
        for event in map(renumbered, given["events"]):
            if trace.has_room(needed=event["type"] != "step" or event.get("status") == "failed"):
                if event.get("screen") is not None:
                    event["screen"] = screens[event["screen"]]
                track.events.append({**event, "atMs": event["atMs"] + trace.ms_at(began)})
        tracks.append(track)
    trace.tracks += tracks
    return tracks
