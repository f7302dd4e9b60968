"""ffmpeg as the judge of whether a video plays."""

import json
import subprocess

from tests import needs


def play(path):
    """Decodes every frame, and gives the length in milliseconds and the number of frames."""
    entries = "format=duration:stream=nb_read_frames"
    options = f"-v error -count_frames -select_streams v -show_entries {entries} -of json"
    done = subprocess.run(
        [needs.program("ffprobe"), *options.split(), path], capture_output=True, check=True
    )
    assert not done.stderr
    probed = json.loads(done.stdout)
    return float(probed["format"]["duration"]) * 1000, int(probed["streams"][0]["nb_read_frames"])


def ffmpeg(*arguments):
    command = [needs.program("ffmpeg"), "-v", "error", "-nostdin", *arguments]
    return subprocess.run(command, capture_output=True, check=True).stdout
