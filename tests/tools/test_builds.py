"""Gradle is real where it says so. xcodebuild, and Android's plugin, cannot run here."""

import json
import os
import shutil
import sys
from pathlib import Path

import psutil
import pytest

from podium_actors.sandbox import Sandbox
from podium_actors.sandbox.android.apk import make_apk
from podium_actors.sandbox.ios.bundles import make_app
from tests import needs
from tests.harness import eventually

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the build tools are shell scripts")

SHOP = "com.example.shop"
JARS = [Path("/usr/share/java", name) for name in ("junit4.jar", "hamcrest.jar")]
SIMULATED = "Debug-iphonesimulator"
SCHEMES = {"Shop": "Shop.app", "Staging": "Beta.app", "Admin": "Admin.app", "Kit": "Kit.framework"}
BRIEF_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xmx512m"  # a short run repays no more
PASSING = '<testsuite><testcase classname="a.B" name="c"/></testsuite>'


@pytest.fixture
def sandbox():
    with Sandbox(android=2, simulators=1) as running:
        yield running


@pytest.fixture
async def server(serve, env, tmp_path):
    return await serve(PATH=f"{tmp_path / 'bin'}{os.pathsep}{env['PATH']}{os.pathsep}{os.defpath}")


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def gradlew(tmp_path, body):
    """Not executable, as after unpacking an archive."""
    return write(tmp_path / "my project" / "gradlew", f'echo "$@" > argv\n{body}\n').parent


async def build(server, project, **arguments):
    payload, is_error = await server.call("app_build", projectPath=str(project), **arguments)
    assert not is_error, payload
    return payload


def processes_in(folder):
    return [p for p in psutil.process_iter(["cwd", "cmdline"]) if str(folder) in str(p.info)]


async def test_an_apk_is_found_installed_and_launched_on_every_device(server, sandbox, tmp_path):
    project = gradlew(tmp_path, "echo '> Task :app:assembleFreeDebug'")
    apks = project / "app/build/outputs/apk"
    elements = [{"outputFile": "x86.apk", "filters": [1]}, {"outputFile": "all.apk", "filters": []}]
    write(
        apks / "free/debug/output-metadata.json",
        json.dumps({"applicationId": SHOP, "elements": elements}),
    )
    (apks / "free/debug/all.apk").write_bytes(make_apk(SHOP))
    write(apks / "free/debug/older-name.apk", "stale")
    write(apks / "androidTest/free/debug/test.apk", "not the app")
    ids = [phone.id for phone in sandbox.android]
    result = await build(server, project, variant="freeDebug", udids=ids, launch=True)
    assert (result["status"], result["bundleId"]) == ("ok", SHOP)
    assert (project / "argv").read_text().split()[0] == ":app:assembleFreeDebug"
    assert [phone.foreground for phone in sandbox.android] == [SHOP, SHOP]


@pytest.mark.parametrize(("emulator", "abi"), [(False, "arm64-v8a"), (True, "x86_64")])
async def test_of_split_apks_the_devices_own_is_installed(
    server, sandbox, tmp_path, monkeypatch, emulator, abi
):
    monkeypatch.setattr("platform.machine", lambda: "x86_64")
    project, phone = gradlew(tmp_path, "true"), sandbox.add_android(emulator=emulator)
    apks = project / "app/build/outputs/apk/debug"
    elements = [
        {"outputFile": f"{name}.apk", "filters": [{"filterType": "ABI", "value": name}]}
        for name in ("armeabi-v7a", "x86_64", "arm64-v8a")
    ]
    write(apks / "output-metadata.json", json.dumps({"applicationId": SHOP, "elements": elements}))
    for element in elements:
        write(apks / element["outputFile"], "for another processor")
    (apks / f"{abi}.apk").write_bytes(make_apk(SHOP))
    await build(server, project, udids=[phone.id])
    assert SHOP in phone.packages


async def test_a_failed_build_installs_no_earlier_product(server, sandbox, tmp_path):
    project = gradlew(tmp_path, "echo 'e: file:///a/M.kt:4:9 Unresolved reference: x' >&2; exit 1")
    write(project / "app/build/outputs/apk/debug/app.apk", "").write_bytes(make_apk(SHOP))
    result = await build(server, project, udids=[sandbox.android[0].id])
    assert (result["status"], result["passed"], "output" in result) == ("failed", False, False)
    assert result["errors"] == [
        {"file": "/a/M.kt", "line": 4, "column": 9, "message": "Unresolved reference: x"}
    ]
    assert SHOP not in sandbox.android[0].packages


async def test_one_device_that_refuses_the_app_fails_the_call_but_not_the_build(
    server, sandbox, tmp_path
):
    project = gradlew(tmp_path, "")
    write(project / "app/build/outputs/apk/debug/app.apk", "no zip")
    result = await build(server, project, udids=[sandbox.android[0].id])
    assert (result["status"], result["ok"], result["passed"]) == ("failed", False, True)
    assert "INSTALL_PARSE_FAILED" in result["devices"][0]["error"]


async def test_the_only_flavour_is_found_and_started_afresh(server, sandbox, tmp_path):
    project, phone = gradlew(tmp_path, ""), sandbox.android[0]
    write(project / "app/build/outputs/apk/free/debug/app.apk", "").write_bytes(make_apk(SHOP))
    write(project / "app/build/outputs/apk/androidTest/free/debug/test.apk", "not the app")
    result = await build(server, project, udids=[phone.id], launch=True, bundleId=SHOP)
    assert (result["status"], phone.foreground) == ("ok", SHOP)
    assert {"am", "start", "-S"} < set(phone.journal.commands[-1].argv)


async def test_a_task_that_makes_no_apk_installs_no_earlier_one(server, sandbox, tmp_path):
    project, phone = gradlew(tmp_path, ""), sandbox.android[0]
    write(project / "app/build/outputs/apk/debug/app.apk", "").write_bytes(make_apk(SHOP))
    for task in ("bundleRelease", "lint", "installRelease"):
        asked = {"projectPath": str(project), "gradleTask": task, "udids": [phone.id]}
        assert "made no app" in (await server.error("app_build", **asked))["message"]
    assert SHOP not in phone.packages
    made = "app/build/outputs/apk/beta"
    gradlew(tmp_path, f"mkdir -p {made}; cp app/build/outputs/apk/debug/app.apk {made}")
    assert made in (await build(server, project, gradleTask="shipIt"))["appPath"]


async def test_several_flavours_are_named(server, sandbox, tmp_path):
    project = gradlew(tmp_path, "")
    for flavour in ("free", "paid"):
        write(project / f"app/build/outputs/apk/{flavour}/debug/app.apk", "")
    assert "made 2 apps" in (await build(server, project))["next"][0]
    error = await server.error("app_build", projectPath=str(project), udids=[sandbox.android[0].id])
    assert error["candidates"] == [{"variant": "freeDebug"}, {"variant": "paidDebug"}]


@pytest.mark.parametrize(
    "said",
    [
        "echo '    export SENTRY_AUTH_TOKEN=hunter2'",
        r"printf '%s' '    export SENTRY_AUTH_TOKEN\=hunter2'",  # as Xcode prints it
        "echo '* What went wrong:'; echo 'Could not GET https://me:hunter2@repo.example/a.pom'",
    ],
)
async def test_a_failed_builds_answer_is_small_and_holds_no_secret(server, tmp_path, said):
    project = gradlew(tmp_path, f"for n in $(seq 50); do echo {'誤' * 200}; done; {said}; exit 1")
    result = await build(server, project)
    answer, log = json.dumps(result, ensure_ascii=False), Path(result["logPath"]).read_text("utf-8")
    for text in (answer, log):
        assert ("hunter2" in text, "REDACTED" in text) == (False, True)
    assert log.count("誤") == 50 * 200
    assert len(answer.encode()) < 5000


async def test_an_earlier_report_is_not_counted_and_no_tests_is_no_pass(server, tmp_path):
    project = gradlew(tmp_path, "")
    write(project / "app/build/test-results/testDebugUnitTest/TEST-old.xml", PASSING)
    result = await build(server, project, action="test")
    assert (result["passed"], result["totalTests"]) == (False, 0)
    assert "No test ran" in result["next"][0]


async def test_many_errors_go_to_a_file(server, tmp_path):
    project = gradlew(
        tmp_path, 'for n in $(seq 900); do echo "/a/M.java:$n: error: no"; done; exit 1'
    )
    result = await build(server, project)
    assert len(json.dumps(result)) < 10_000
    assert (
        len(json.loads(Path(result["reportPath"]).read_text())["errors"])
        == result["errorCount"]
        == 900
    )


async def test_a_background_build_reports_news_is_alone_and_dies_whole(server, tmp_path):
    stray = 'import os, time; os.setsid(); print("> Task :x", flush=True); time.sleep(99)'
    project = gradlew(tmp_path, f"{sys.executable} -c '{stray}' &\nwait")
    task = (await build(server, project, background=True))["taskId"]

    async def news():
        return (await server.ok("task_status", taskId=task))["lines"]

    assert await eventually(news) == ["> Task :x"]
    assert (await server.error("app_build", projectPath=str(project)))["code"] == "BUSY"
    assert len(processes_in(project)) == 2
    await server.ok("server_cleanup", action="cancel", taskId=task)
    assert (await server.ok("task_status", taskId=task))["state"] == "cancelled"
    assert processes_in(project) == []


async def test_a_build_that_overruns_is_stopped(server, tmp_path):
    project = gradlew(tmp_path, "sleep 99")
    error = await server.error("app_build", projectPath=str(project), timeoutMs=300)
    assert (error["code"], processes_in(project)) == ("TIMEOUT", [])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"projectPath": "nowhere"}, "Cannot read"),
        ({"platform": "ios"}, "no Xcode project"),
        ({"gradleTask": "--offline"}, "does not begin with -"),
        ({"testFilter": "a&calc"}, "no Gradle name"),
        ({"launch": True}, "udids"),
        ({"udids": ["nobody"]}, "No device"),
    ],
)
async def test_a_mistake_is_named_before_anything_runs(server, tmp_path, arguments, words):
    project = gradlew(tmp_path, "")
    error = await server.error("app_build", **{"projectPath": str(project), **arguments})
    assert words in error["message"]
    assert not (project / "argv").exists()


@pytest.fixture
def xcode(sandbox, tmp_path):
    """A React Native project, and an xcodebuild that records its arguments."""
    for name in ("Shop.xcworkspace", "Shop.xcodeproj"):
        (tmp_path / "rn" / "ios" / name).mkdir(parents=True)
    write(tmp_path / "rn" / "android" / "gradlew", "")
    runs = []

    async def xcodebuild(call):
        runs.append(call.argv[1:])
        if "-list" in call.argv:
            call.out(json.dumps({"workspace": {"schemes": ["Pods-Shop", "Shop"]}}, indent=2))
            call.out("\nbuild session not created after 15 seconds - still waiting\n")
            return 0
        if call.argv[-1] == "test":
            if "-testPlan" in call.argv:
                Path(call.argv[call.argv.index("-resultBundlePath") + 1]).mkdir(parents=True)
            call.out(needs.shared("samples/xcodebuild/TestLog.txt").read_bytes())
            return 65
        products = Path(call.argv[call.argv.index("-derivedDataPath") + 1], "Build/Products")
        name, folder = SCHEMES[call.argv[call.argv.index("-scheme") + 1]], products / SIMULATED
        if "-showBuildSettings" in call.argv:
            call.out("--- xcodebuild: WARNING: Using the first of:\n{ platform:iOS Simulator }\n")
            settings = {"TARGET_BUILD_DIR": str(folder), "FULL_PRODUCT_NAME": name}
            call.out(json.dumps([{"buildSettings": settings}], indent=2))
        elif name.endswith(".app") and not (folder / name).exists():
            make_app(folder / name, SHOP)
            make_app(folder / f"{name[:-4]}UITests-Runner.app", "a.runner")
        return 0

    sandbox.add_program(tmp_path / "bin" / "xcodebuild", xcodebuild)
    return runs


async def test_the_devices_choose_the_project_and_the_workspace_wins(
    server, sandbox, xcode, tmp_path
):
    assert (await server.error("app_build", projectPath=str(tmp_path / "rn")))[
        "code"
    ] == "AMBIGUOUS"
    simulator = sandbox.simulators[0]
    result = await build(server, tmp_path / "rn", udids=[simulator.id], launch=True)
    assert xcode[-1][:8] == [
        *("-workspace", str(tmp_path / "rn/ios/Shop.xcworkspace"), "-scheme", "Shop"),
        *("-configuration", "Debug", "-destination", "generic/platform=iOS Simulator"),
    ]
    assert result["appPath"].endswith("/Shop.app")
    assert simulator.foreground == SHOP


async def test_xcode_tests_run_on_the_given_simulator(server, sandbox, xcode, tmp_path):
    needs.shared("samples/xcodebuild/TestLog.txt")
    udid = sandbox.simulators[0].id
    result = await build(
        server, tmp_path / "rn", action="test", udids=[udid], onlyTesting=["T/C/m"]
    )
    assert {f"id={udid}", "-only-testing:T/C/m", "-resultBundlePath"} < set(xcode[-1])
    assert [result[f"{key}Tests"] for key in ("total", "passed", "failed", "skipped")] == [
        83,
        81,
        1,
        1,
    ]
    assert (result["passed"], result["failures"][0]["line"]) == (False, 13)


@pytest.mark.usefixtures("xcode")
async def test_a_scheme_never_gets_another_schemes_app(server, tmp_path):
    found = []
    for scheme in ("Staging", "Admin", "Staging", "Kit"):  # the third has nothing to do
        result = await build(server, tmp_path / "rn/ios", scheme=scheme)
        found.append(Path(result.get("appPath", "none")).name)
    assert found == ["Beta.app", "Admin.app", "Beta.app", "none"]


@pytest.mark.usefixtures("xcode")
async def test_results_come_from_this_runs_result_bundle(server, sandbox, tmp_path):
    listing = needs.shared("samples/xcodebuild/xcresulttool-tests-xcode26.json").read_bytes()

    async def xcrun(call):
        *question, bundle = call.argv[1:]
        assert question == ["xcresulttool", "get", "test-results", "tests", "--compact", "--path"]
        assert Path(bundle).suffix == ".xcresult"
        call.out(listing)
        return 0

    sandbox.add_program(tmp_path / "bin" / "xcrun", xcrun)
    asked = {"action": "test", "destination": "platform=iOS Simulator,name=iPhone 17"}
    result = await build(server, tmp_path / "rn/ios", testPlan="Full", **asked)
    assert [result[f"{key}Tests"] for key in ("passed", "failed", "skipped")] == [165, 20, 7]
    assert (result["passed"], result["failures"][0]["line"]) == (False, 307)
    assert len(json.dumps(result)) < 10_000
    assert "from the output" not in str(result.get("next"))
    assert (await build(server, tmp_path / "rn/ios", **asked))["totalTests"] == 83  # it made none
    listing = b"Error: unexpected arguments"
    result = await build(server, tmp_path / "rn/ios", testPlan="Full", **asked)
    assert result["totalTests"] == 83
    assert ("from the output" in result["next"][0], "Xcode 16" in result["next"][0]) == (True, True)


@pytest.mark.parametrize("named", ["App.XCWORKSPACE", ""])
async def test_a_workspace_is_one_in_any_letter_case(server, xcode, tmp_path, named):
    (tmp_path / "App.XCWORKSPACE").mkdir()
    await build(server, tmp_path / named, scheme="Shop")
    assert xcode[0][:2] == ["-workspace", str(tmp_path / "App.XCWORKSPACE")]


async def test_a_wrapper_with_windows_line_endings_is_named(server, tmp_path):
    (tmp_path / "gradlew").write_bytes(b"#!/bin/sh\r\ntrue\r\n")
    assert "line endings" in (await server.error("app_build", projectPath=str(tmp_path)))["message"]


async def test_an_apk_that_only_the_metadata_knows_is_not_the_product(server, tmp_path):
    apks = gradlew(tmp_path, "") / "app/build/outputs/apk/debug"
    metadata = {"applicationId": SHOP, "elements": [{"outputFile": "before-renaming.apk"}]}
    write(apks / "output-metadata.json", json.dumps(metadata))
    apk = write(apks / "shop.apk", "")
    assert (await build(server, tmp_path / "my project"))["appPath"] == str(apk)


@pytest.mark.timeout(600)
async def test_real_gradle(serve, tmp_path):
    gradle = Path(needs.program("gradle")).resolve()
    if not all(jar.exists() for jar in JARS):
        needs.missing("junit4")
    java = Path(needs.program("javac")).resolve().parents[1]
    home = tmp_path / "gradle-home"
    write(home / "gradle.properties", f"org.gradle.offline=true\norg.gradle.jvmargs={BRIEF_JVM}\n")
    path = os.pathsep.join([str(gradle.parent), os.defpath])
    server = await serve(
        PATH=path, JAVA_HOME=str(java), GRADLE_USER_HOME=str(home), GRADLE_OPTS=BRIEF_JVM
    )
    project = tmp_path / "calc"
    write(project / "settings.gradle", "rootProject.name = 'calc'")
    jars = ", ".join(f"'{jar}'" for jar in JARS)
    write(
        project / "build.gradle",
        f"plugins {{ id 'java' }}\ndependencies {{ testImplementation files({jars}) }}",
    )
    source = """import org.junit.*;
    public class CalcTest {
      @Test public void adds() {}
      @Test public void divides() { Assert.assertEquals(2, 3); }
      @Ignore @Test public void later() {}
      @Test public void slowly() throws Exception {
        if (new java.io.File("hang").delete()) Thread.sleep(600000);
      }
    }"""
    test = write(project / "src/test/java/CalcTest.java", source)

    result = await build(server, project, action="test")
    assert [result[f"{key}Tests"] for key in ("total", "passed", "failed", "skipped")] == [
        4,
        2,
        1,
        1,
    ]
    assert result["failures"] == [
        {
            "name": "CalcTest.divides",
            "message": "java.lang.AssertionError: expected:<2> but was:<3>",
            "file": "CalcTest.java",
            "line": 4,
        }
    ]
    chosen = {"action": "test", "testFilter": "CalcTest.slowly"}
    result = await build(server, project, **chosen)
    assert (result["passed"], result["totalTests"]) == (True, 1)

    # Gradle holds this one to be up to date, and yet it must run, until it is cancelled.
    hang = write(project / "hang", "")
    task = (await build(server, project, **chosen, background=True))["taskId"]
    await eventually(lambda: not hang.exists(), timeout=200)
    assert len(processes_in(tmp_path)) >= 2
    await server.ok("server_cleanup", action="cancel", taskId=task)
    assert processes_in(tmp_path) == []

    test.write_text(source.replace("adds() {}", "adds() { nothing(); }"))
    result = await build(server, project, action="test")
    assert (result["passed"], result["totalTests"]) == (False, 0)
    assert result["errors"] == [{"file": str(test), "line": 3, "message": "cannot find symbol"}]
    shutil.rmtree(home)
