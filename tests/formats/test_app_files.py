"""What app files and a device's reports say."""

import shutil
import zipfile

import pytest

from podium_actors.automation.looking.raw_tree import without_passwords
from podium_actors.bridges.uiautomator import jar_path
from podium_actors.formats.android.apk import describe_apk
from podium_actors.formats.android.state import runtime_permissions
from podium_actors.formats.app_file import describe_bundle
from podium_actors.formats.apple.status_bar import parse_overrides
from podium_actors.sandbox.ios.bundles import USUAL_TEAM, make_app


def test_a_real_apk_tells_its_package_and_version():
    app = describe_apk(jar_path().with_name("app-uiautomator.apk"))
    assert (app.bundle_id, app.signed) == ("com.github.uiautomator", True)
    assert app.version[0].isdecimal()
    assert app.build.isdecimal()


def test_an_ipa_tells_its_bundle_and_team(tmp_path):
    make_app(tmp_path / "in" / "Payload" / "Café.app", "dev.shop", device=True)
    app = describe_bundle(tmp_path / shutil.make_archive(tmp_path / "a", "zip", tmp_path / "in"))
    assert (app.bundle_id, app.version, app.signed, app.team) == (
        "dev.shop",
        "1.0",
        True,
        USUAL_TEAM,
    )


@pytest.mark.parametrize("data", [b"", b"\3\0\10\0" + bytes(400), b"<plist><a", b"bplist00\xff"])
def test_a_damaged_file_tells_nothing(tmp_path, data):
    (plain := tmp_path / "plain").write_bytes(data)
    with zipfile.ZipFile(packed := tmp_path / "packed", "w") as archive:
        archive.writestr("AndroidManifest.xml", data)
        archive.writestr("Payload/A.app/Info.plist", data)
    for path in (plain, packed, tmp_path, tmp_path / "missing"):
        assert (describe_apk(path), describe_bundle(path)) == (None, None)


def test_permissions_are_the_first_users():
    user = (
        "    User {}:\r\n      runtime permissions:\r\n        a.CAMERA: granted={}, flags=[ X]\r\n"
    )
    report = user.format(0, "false") + user.format(10, "true")
    assert runtime_permissions(report, 35) == {"a.CAMERA": False}


def test_an_operators_name_is_not_taken_for_another_override():
    listing = (
        "Current Status Bar Overrides:\n===\nOperator Name: Cell Bars: 1\nDataNetworkType: 11\n"
    )
    assert parse_overrides(listing) == {"operatorName": "Cell Bars: 1", "dataNetwork": "5g"}


def test_only_a_password_is_masked_in_a_raw_tree():
    node = '<node index="0" text="{}" password="{}" />'
    dump = node.format("a>b", "true") + node.format("shown", "false")
    assert without_passwords(dump) == node.format("•••", "true") + node.format("shown", "false")
