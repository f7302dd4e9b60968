"""Android's screenrecord, logcat and date, and the debug banner."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from podium_actors.sandbox import APP_ID, Delays
from tests import needs
from tests.sandbox.mac import eventually, played_seconds

VIDEO = "/sdcard/video.mp4"


@pytest.mark.parametrize("signal", ["INT", "HUP", "KILL"])
def test_only_an_interrupt_finishes_a_recording(sh, phone, signal):
    phone.delays = Delays(recorder_finish=0.4)
    files = phone.device.files
    with ThreadPoolExecutor() as pool:
        recorder = pool.submit(sh, f"echo $$ > /sdcard/pid; exec screenrecord {VIDEO}")
        eventually(lambda: files.is_file(VIDEO))
        sh(f"kill -{signal} $(cat /sdcard/pid)")
        assert b"moov" not in files.read(VIDEO)
        assert (recorder.result().returncode == 0) == (signal == "INT")
    assert (b"moov" in files.read(VIDEO)) == (signal == "INT")


def test_a_recording_ends_at_its_limit(sh, phone, tmp_path):
    phone.faults.recording_cap = 0.5
    sh(f"screenrecord {VIDEO}")
    (tmp_path / "video.mp4").write_bytes(phone.device.files.read(VIDEO))
    assert 0.5 <= played_seconds(tmp_path / "video.mp4") < 1


def test_only_new_phones_lift_the_limit(sandbox, client, sh):
    old = client.device(sandbox.add_android(api=30).id)
    assert "Set to 0" in sh("screenrecord --help").stderr
    assert "Set to 0" not in old.shell("screenrecord --help")
    assert "outside acceptable range" in old.shell(f"screenrecord --time-limit 0 {VIDEO}")


def test_crashes_and_stalls_reach_their_buffers(sh, phone):
    pid = sh(f"pidof {APP_ID}").stdout.strip()
    phone.show_anr(APP_ID)
    phone.crash()
    phone.show("home")
    phone.crash_natively()
    crashes = sh("logcat -b crash -d -v threadtime").stdout
    assert f"E AndroidRuntime: Process: {APP_ID}, PID: {pid}" in crashes
    assert f">>> {APP_ID} <<<" in crashes
    assert "ANR in" not in crashes
    assert f"ANR in {APP_ID}" in sh("logcat -d -s ActivityManager:E").stdout
    assert f"am_anr  : [0,{pid}," in sh("logcat -d -b events").stdout
    assert '"main" prio=5' in sh("dumpsys dropbox --print data_app_anr").stdout
    assert sh(f"logcat -d -T {time.time() + 5:.3f}").stdout == ""


def test_a_real_log_comes_back_as_it_went_in(sh, phone):
    text = needs.shared("samples/logcat/crash-and-anr.txt").read_text()
    phone.device.logbook.utc_offset_hours = 9
    phone.load_log(text, "crash")
    assert sh("logcat -b crash -d").stdout.splitlines()[1:20] == text.splitlines()[:19]
    seconds, zone = sh("date '+%s %z'").stdout.split()
    assert (int(seconds), zone) == (pytest.approx(time.time(), abs=5), "+0900")


def test_the_banner_goes_only_by_its_button(sh, phone, tap):
    phone.show_banner("!, Slow render")
    assert "!, Slow render" in sh("uiautomator dump /dev/tty").stdout
    bar = phone.bounds("!, Slow render")
    tap("Slow render")
    tap("Minimize")
    assert phone.banner
    sh(f"input tap {bar.right - 55} {bar.centre[1]}")
    assert phone.banner is None
