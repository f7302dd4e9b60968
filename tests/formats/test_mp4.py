"""Reading and joining videos that a real encoder wrote."""

import pytest

from podium_actors.devices import footage
from podium_actors.errors import PodiumError
from podium_actors.formats.media import mp4
from tests.videos import ffmpeg, play


def encode(path, seconds, source="testsrc", size="64x96", options="-bf 0"):
    scene = f"{source}=size={size}:rate=10:duration={seconds}"
    codec = f"-c:v libx264 -pix_fmt yuv420p -g 5 {options}"
    ffmpeg("-f", "lavfi", "-i", scene, *codec.split(), path)
    return path


def pictures(path):
    lines = ffmpeg("-i", path, "-f", "framemd5", "-").decode().splitlines()
    return [line.split()[-1] for line in lines if not line.startswith("#")]


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return encode(tmp_path_factory.mktemp("video") / "a.mp4", 1.5).read_bytes()


def test_the_duration_is_the_files_own(video):
    assert mp4.duration_ms(video) == 1500


def test_a_file_without_its_index_or_its_end_is_refused(video, tmp_path):
    with pytest.raises(mp4.BrokenVideoError, match="no moov"):
        mp4.duration_ms(video[: video.rindex(b"moov") - 4])
    index_first = encode(tmp_path / "a.mp4", 1, options="-movflags +faststart").read_bytes()
    assert mp4.duration_ms(index_first) == 1000
    with pytest.raises(mp4.BrokenVideoError, match="cut short"):
        mp4.duration_ms(index_first[:-10])


def test_joined_parts_show_every_frame_in_order(tmp_path):
    parts = [
        encode(tmp_path / "1.mp4", 1.2),
        encode(tmp_path / "2.mp4", 0.7, "testsrc2", options="-bf 0 -movflags +faststart"),
        encode(tmp_path / "3.mp4", 1, "rgbtestsrc"),
    ]
    expected = [picture for part in parts for picture in pictures(part)]
    (clip,) = footage.keep(parts, tmp_path / "whole.mp4")
    assert (clip.duration_ms, play(clip.path)) == (2900, (2900, 29))
    assert pictures(clip.path) == expected


@pytest.mark.parametrize("second", [{"size": "96x64"}, {"options": "-bf 2"}])
def test_parts_that_differ_are_all_kept_and_replace_no_other_file(tmp_path, second):
    parts = [encode(tmp_path / "1.mp4", 1), encode(tmp_path / "2.mp4", 2, **second)]
    (tmp_path / "whole-part2.mp4").write_text("mine")
    clips = footage.keep(parts, tmp_path / "whole.mp4")
    assert [play(clip.path)[0] for clip in clips] == [1000, 2000]
    assert (tmp_path / "whole-part2.mp4").read_text() == "mine"


def test_a_broken_part_costs_only_itself(video, tmp_path):
    good, bad = tmp_path / "1.mp4", tmp_path / "2.mp4"
    good.write_bytes(video)
    bad.write_bytes(video[:200])
    assert [clip.duration_ms for clip in footage.keep([good, bad], tmp_path / "a.mp4")] == [1500]
    with pytest.raises(PodiumError, match="no moov"):
        footage.keep([bad], tmp_path / "b.mp4")
    assert not (tmp_path / "b.mp4").exists()
