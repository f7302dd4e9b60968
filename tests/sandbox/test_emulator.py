import signal
import socket
import subprocess

import pytest

from tests.sandbox.real_adb import free_port, wait_until


@pytest.fixture
def emulator(sandbox):
    sandbox.add_avd("Pixel")
    children = []

    def start(*arguments):
        command = [sandbox.sdk / "emulator" / "emulator", *arguments]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE}
        children.append(subprocess.Popen(command, text=True, **pipes))
        return children[-1]

    yield start
    for child in children:
        child.kill()
        child.wait()
        child.stdout.close()


def console(phone, *lines):
    with socket.create_connection(("127.0.0.1", int(phone.id.split("-")[1]))) as link:
        link.sendall("".join(f"{line}\n" for line in (*lines, "quit")).encode())
        return link.makefile().read()


def auth(sandbox):
    return "auth " + (sandbox.home / ".emulator_console_auth_token").read_text()


def test_it_lists_avds_and_refuses_others(emulator):
    assert emulator("-list-avds").stdout.read() == "Pixel\n"
    unknown = emulator("-avd", "Other")
    assert "Unknown AVD name [Other]" in unknown.stdout.read()
    assert unknown.wait() == 1


def test_it_boots_in_stages_and_ends_with_its_phone(emulator, sandbox, client):
    port = free_port()
    events = client.track_devices()
    next(events)
    child = emulator("-avd", "Pixel", "-port", str(port))
    assert next(events).status == "offline"
    assert next(event for event in events if event.present).status == "device"
    device = client.device(f"emulator-{port}")
    wait_until(lambda: device.shell("getprop sys.boot_completed") == "1")
    assert "bye bye" in console(sandbox.android[-1], auth(sandbox), "kill")
    assert child.wait(5) == 0
    assert [info.serial for info in client.list()] == ["sandbox-01"]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_its_phone_goes_when_it_is_killed(emulator, sandbox, number):
    child = emulator("@Pixel")
    wait_until(lambda: len(sandbox.android) == 2)
    child.send_signal(number)
    assert child.wait(5) == -number
    wait_until(lambda: len(sandbox.android) == 1)


def test_the_console_wants_its_token_and_longitude_first(sandbox):
    phone = sandbox.add_android(avd="Pixel")
    assert "KO" in console(phone, "geo fix 1 2")
    assert "KO" in console(phone, auth(sandbox), "geo fix east north")
    assert phone.location is None
    assert console(phone, auth(sandbox), "geo fix 139.7 35.6", "avd name").endswith("Pixel\nOK\n")
    assert phone.location == (35.6, 139.7)


def test_a_program_gets_its_arguments_environment_and_input(sandbox):
    async def program(call):
        call.out(f"{call.argv} {call.env['GREETING']} ".encode() + await call.stdin.read())
        call.err("warning")
        return 3

    path = sandbox.root / "bin" / "tool"
    sandbox.add_program(path, program)
    result = subprocess.run(
        [path, "a b"], env={"GREETING": "hi"}, input=b"in", capture_output=True, check=False
    )
    assert (result.stdout, result.stderr) == (b"['tool', 'a b'] hi in", b"warning")
    assert result.returncode == 3
