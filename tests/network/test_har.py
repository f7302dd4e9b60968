"""HAR files: mitmproxy's real export, and files built with each other exporter's liberties."""

import asyncio
import base64
import gzip
import json
import ssl
import sys
import zlib
from importlib import import_module

import aiohttp
import brotli
import pytest

from podium_actors.automation.network.replay import stub_server
from podium_actors.bridges.resident import free_ports
from podium_actors.errors import PodiumError
from podium_actors.formats.stubs.writing import stubs_of
from podium_actors.formats.traffic.bodies import MAX_BODY, body_of, bytes_of, json_of
from podium_actors.formats.traffic.exchange import Body
from podium_actors.formats.traffic.har_reading import read_har
from tests import needs
from tests.har import to_har
from tests.harness import eventually
from tests.network.rig import PASSWORD, TOKEN, authority
from tests.network.wiremock import answers

TEXT = '{"name": "寿司"}'
DATA = TEXT.encode()
PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256))
zstd = import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")


def packed(data):
    return {"text": base64.b64encode(data).decode(), "encoding": "base64", "size": len(data)}


def entry(content=None, coding=None, url="https://a.test/x", **changes):
    headers = [{"name": "Content-Encoding", "value": coding}] if coding else []
    return {
        "startedDateTime": "2025-03-01T10:00:00.250Z",
        "time": 12.5,
        "request": {"method": "GET", "url": url, "headers": []},
        "response": {"status": 200, "headers": headers, "content": content},
        **changes,
    }


def archive(*entries):
    return json.dumps({"log": {"entries": entries}})


def read(*entries):
    return read_har(archive(*entries).encode(), "a.har")


@pytest.mark.parametrize(
    ("content", "coding", "body"),
    [
        pytest.param({"text": TEXT, "size": 18}, "gzip", Body(TEXT), id="chrome-unpacked"),
        pytest.param({"size": 900}, None, None, id="chrome-left-out"),
        pytest.param({"size": 0}, None, Body(""), id="empty"),
        pytest.param({"text": "a\ud800"}, None, Body("a?"), id="half-a-character"),
        pytest.param({"text": "", "size": 5, "comment": "not included"}, None, None, id="firefox"),
        pytest.param(packed(DATA), "gzip", Body(TEXT), id="charles-base64"),
        pytest.param(packed(DATA), "br", Body(TEXT), id="brotli-unpacked"),
        pytest.param(packed(gzip.compress(DATA)), "gzip", Body(TEXT), id="still-gzip"),
        pytest.param(packed(zlib.compress(DATA)), "deflate", Body(TEXT), id="still-deflate"),
        pytest.param(packed(zlib.compress(DATA, wbits=-15)), "deflate", Body(TEXT), id="raw"),
        pytest.param(packed(gzip.compress(DATA)[:15]), "gzip", None, id="broken-gzip"),
        pytest.param(packed(brotli.compress(DATA)), "br", Body(TEXT), id="still-brotli"),
        pytest.param(packed(b"\x8b\x08\x80\xff"), "br", None, id="broken-brotli"),
        pytest.param(packed(PNG), "br", body_of(PNG), id="brotli-unpacked-image"),
        pytest.param(packed(zstd.compress(DATA)), "zstd", Body(TEXT), id="still-zstd"),
        pytest.param(packed(zstd.compress(DATA) * 2), "zstd", Body(TEXT * 2), id="two-frames"),
        pytest.param(packed(zstd.compress(DATA)[:-3]), "zstd", None, id="broken-zstd"),
        pytest.param(packed(PNG), "zstd", body_of(PNG), id="zstd-unpacked-image"),
        pytest.param(packed(brotli.compress(gzip.compress(DATA))), "gzip, BR", Body(TEXT), id="2"),
        pytest.param({"size": 0, "comment": "Těla nejsou"}, None, None, id="firefox-discarded"),
        pytest.param({"size": 0, "text": ""}, "br", None, id="firefox-cached"),
        pytest.param(packed(b"\xff\xd8"), None, Body("/9g=", base64=True), id="binary"),
        pytest.param({"text": TEXT, "encoding": "base64"}, None, Body(TEXT), id="mislabelled"),
        pytest.param(None, None, None, id="no-content"),
    ],
)
def test_bodies(content, coding, body):
    assert read(entry(content, coding))[0].response_body == body


def test_huge_bodies_are_cut_and_marked():
    bomb = packed(gzip.compress(b"a" * 3 * MAX_BODY))
    firefox = {"text": "a" * 2**20, "size": 3 * 2**20}
    bodies = [e.response_body for e in read(entry(bomb, "gzip"), entry(firefox))]
    assert [(len(b.text), b.truncated) for b in bodies] == [(MAX_BODY, True), (2**20, True)]


@pytest.mark.parametrize(("coding", "pack"), [("br", brotli.compress), ("zstd", zstd.compress)])
def test_a_bomb_is_cut_in_any_coding(coding, pack):
    body = read(entry(packed(pack(bytes(3 * MAX_BODY))), coding))[0].response_body
    assert (len(body.text), body.truncated) == (MAX_BODY, True)


def test_firefox_cuts_by_bytes_and_may_know_no_timings():
    [cut] = read(entry({"text": "寿" * (2**20 // 3), "size": 2**21}, time=0, timings={}))
    assert (cut.response_body.truncated, cut.duration_ms) == (True, None)


def test_charles_keeps_the_status_of_an_answer_that_broke_off():
    def answer(state):
        return entry(response={"status": 200, "_charlesStatus": state, "content": {"text": "[1"}})

    found = read(answer("COMPLETE"), answer("EXCEPTION"))
    assert [each.response_body.truncated for each in found] == [False, True]


@pytest.mark.parametrize(
    ("sent", "body"),
    [
        ({"postData": {"params": [{"name": '{"a":"b c"}', "value": ""}]}}, Body('{"a":"b c"}')),
        (
            {"postData": {"mimeType": "multipart/form-data", "params": [{"name": "file"}]}},
            Body("file=", truncated=True),
        ),
        ({"bodySize": 12}, Body("", truncated=True)),
        ({"bodySize": -1}, None),
    ],
)
def test_a_request_whose_text_was_left_out(sent, body):
    request = {"method": "DELETE", "url": "https://a.test/", **sent}
    assert read(entry(request=request))[0].request_body == body


def test_a_browsers_not_modified_replays_with_the_cached_body():
    stubs = stubs_of(read(entry(response={"status": 304, "content": {"text": TEXT}})))
    assert (stubs.routes[0]["statusCode"], stubs.files["__files/get_x_response.json"]) == (
        200,
        DATA,
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_entries(encoding):
    form = {"params": [{"name": "user", "value": "a%40b"}, {"name": "to", "value": "c d"}]}
    http2 = [{"name": ":authority", "value": "a.test"}, {"name": "accept"}]
    request = {"method": "post", "url": "https://a.test/f", "headers": http2, "postData": form}
    text = archive(
        entry(startedDateTime="2025-03-01T11:00:03+01:00", response=None, time=None),
        entry(startedDateTime="2025-03-01T03:00:02.000-0700", request=request, time=-1),
        entry(response={"status": 0, "_error": "net::ERR_ABORTED"}),
        entry(url="data:image/png;base64,AA"),
        entry(request={"method": "CONNECT", "url": "https://a.test"}),
    )
    aborted, posted, unanswered = read_har(text.encode(encoding), "a.har")
    assert (aborted.started_ms, aborted.cancelled) == (1740823200250, True)
    assert (posted.method, posted.request_body.text) == ("POST", "user=a%40b&to=c+d")
    assert (posted.request_headers, posted.duration_ms) == ((("accept", ""),), None)
    assert (unanswered.status, unanswered.failed) == (None, True)


def test_one_malformed_url_costs_only_its_own_stub():
    stubs = stubs_of(read(entry({"text": TEXT}, url="https://[a/"), entry({"text": TEXT})))
    assert (len(stubs.routes), stubs.skipped) == (1, ["https://[a/: its URL is malformed"])


def test_our_own_export_reads_back():
    first = read(entry(packed(b"\xff\xd8")), entry({"text": TEXT}))
    again = read_har(json.dumps(to_har(first)).encode(), "a.har")
    assert [bytes_of(e.response_body) for e in again] == [b"\xff\xd8", DATA]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (archive(entry())[:-9], "not whole JSON"),
        ("[]", "no log.entries"),
        ("[" * 100_000, "nested"),
        (archive(entry(), entry(startedDateTime="today")), "entry 2 has no readable started"),
        (archive(7), "entry 1 has no request.url"),
    ],
    ids=["cut", "other", "deep", "date", "entry"],
)
def test_what_is_no_archive_is_refused(text, complaint):
    with pytest.raises(PodiumError, match=complaint):
        read_har(text.encode(), "a.har")


async def test_mitmproxys_own_export_loads_and_replays(backend, tmp_path):
    [port], file, certificate = free_ports(1), tmp_path / "real.har", authority(backend)
    process = await asyncio.create_subprocess_exec(
        *(needs.program("mitmdump"), "-q", "--listen-host", "127.0.0.1", "-p", str(port)),
        *("--set", f"confdir={certificate.parent}", "--set", f"hardump={file}"),
        *("--set", f"ssl_verify_upstream_trusted_ca={backend.certificate}"),
    )
    way = {
        "proxy": f"http://127.0.0.1:{port}",
        "ssl": ssl.create_default_context(cafile=certificate),
    }

    async def signs_in():
        try:
            sent = {"email": "寿@example.com", "password": PASSWORD}
            async with http.post(f"{backend.url}/api/login", json=sent, **way) as answer:
                return await answer.json()
        except aiohttp.ClientProxyConnectionError:
            return None

    try:
        async with aiohttp.ClientSession() as http:
            await eventually(signs_in, 60)
            async with http.get(backend.url, **way) as answer:
                await answer.read()
    finally:
        process.terminate()
        await process.wait()
    login, page = read_har(file.read_bytes(), file.name)
    assert json_of(login.request_body)["password"] == PASSWORD
    assert json_of(login.response_body) == {"token": TOKEN, "user": "寿@example.com"}
    assert page.response_body.text.startswith("<!doctype html>")
    async with stub_server(file, 0) as replay:
        assert await answers(replay.port, "/")
