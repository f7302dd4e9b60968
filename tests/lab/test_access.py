import asyncio
import base64
import io
import json
import os
import signal
import subprocess
from contextlib import aclosing

import nkeys
import pytest

from podium_actors.bridges.nats import bus, jetstream
from podium_actors.bridges.nats.jetstream import Names, Objects
from podium_actors.errors import PodiumError
from podium_actors.settings import Settings
from tests import needs
from tests.harness import eventually
from tests.lab.rig import listed


async def complaint(serve, url, **settings):
    agent = await serve(PODIUM_NATS_URL=url, **{k: str(v) for k, v in settings.items()})
    return (await agent.ok("device_list")).get("errors", {}).get("lab", "")


def key_pair(prefix):
    seed = nkeys.encode_seed(os.urandom(32), prefix)
    return nkeys.from_seed(bytearray(seed)), seed.decode()


def jwt(subject, issuer, **claims):
    def part(data):
        return base64.urlsafe_b64encode(data).rstrip(b"=")

    keys = {"iss": issuer.public_key.decode(), "sub": subject.public_key.decode(), "iat": 1}
    head = {"typ": "JWT", "alg": "ed25519-nkey"}
    parts = head, {**keys, "nats": {**claims, "version": 2}}
    signed = b".".join(part(json.dumps(each).encode()) for each in parts)
    return (signed + b"." + part(issuer.sign(signed))).decode()


async def test_mutual_tls_and_a_password(rig, serve, tmp_path):
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    make = "req -x509 -newkey rsa:2048 -nodes -subj /CN=lab -addext subjectAltName=IP:127.0.0.1"
    argv = [needs.program("openssl"), *make.split(), "-keyout", key, "-out", cert]
    await asyncio.to_thread(subprocess.run, argv, check=True, capture_output=True)
    tls = "--tlsverify", "--tlscert", cert, "--tlskey", key, "--tlscacert", cert
    rig.start_nats(*tls, "--user", "lab", "--pass", "p@ss,word")
    url = f"tls://lab:p%40ss%2Cword@127.0.0.1:{rig.port}"
    files = {
        "PODIUM_NATS_CA": str(cert),
        "PODIUM_NATS_CERT": str(cert),
        "PODIUM_NATS_KEY": str(key),
    }
    rig.start_worker("lab1", PODIUM_NATS_URL=url, **files).said("has joined")
    assert rig.phone("lab1")[0] in await listed(await serve(PODIUM_NATS_URL=url, **files))
    assert "TLS with" in await complaint(serve, url)
    assert "refused the credentials" in await complaint(serve, url.replace("word", "x"), **files)
    (worker := rig.workers["lab1"]).process.send_signal(signal.SIGTERM)
    await asyncio.to_thread(worker.process.wait)
    assert "WARNING" not in worker.log.read_text()


async def test_a_creds_file_as_windows_saves_it(rig, serve, tmp_path):
    kinds = nkeys.PREFIX_BYTE_OPERATOR, *[nkeys.PREFIX_BYTE_ACCOUNT] * 2, nkeys.PREFIX_BYTE_USER
    (operator, _), (system, _), (account, _), (user, seed) = map(key_pair, kinds)
    free = dict.fromkeys(("subs", "data", "payload"), -1)
    limits = free | dict.fromkeys(("conn", "disk_storage", "streams", "consumer"), -1)
    accounts = {
        system.public_key.decode(): jwt(system, operator, type="account"),
        account.public_key.decode(): jwt(account, operator, type="account", limits=limits),
    }
    (config := tmp_path / "nats.conf").write_text(
        f"operator: {jwt(operator, operator, type='operator')}\nresolver: MEMORY\n"
        f"system_account: {system.public_key.decode()}\n"
        f"resolver_preload: {json.dumps(accounts, indent=1)}\n"
    )
    rig.start_nats("-c", config)
    (creds := tmp_path / "lab.creds").write_text(
        f"-----BEGIN NATS USER JWT-----\n{jwt(user, account, type='user', **free)}\n"
        f"------END NATS USER JWT------\n\n-----BEGIN USER NKEY SEED-----\n{seed}\n"
        "------END USER NKEY SEED------\n",
        encoding="utf-8-sig",
        newline="\r\n",
    )
    assert await complaint(serve, rig.url, PODIUM_NATS_CREDS=creds) == ""
    assert "refused the credentials" in await complaint(serve, rig.url)
    assert "holds no NATS user's seed" in await complaint(serve, rig.url, PODIUM_NATS_CREDS=config)


async def test_a_strict_server_takes_files_and_names_what_it_forbids(rig, env, monkeypatch):
    allowed = ["podium.>", "_INBOX.>", "$JS.>", "$KV.>", "$O.>"]
    users = [
        {"user": name, "password": "p", "permissions": {"publish": some, "subscribe": some}}
        for name, some in (("enough", allowed), ("little", allowed[:2]))
    ]
    config = rig.folder / "nats.conf"
    config.write_text(json.dumps({"max_payload": 65536, "authorization": {"users": users}}))
    rig.start_nats("-c", config)

    def as_user(name):
        url = rig.url.replace("//", f"//{name}:p@")
        return aclosing(bus.Bus(Settings.load({**env, "PODIUM_NATS_URL": url}), name))

    async with as_user("enough") as link:
        await Objects(link).put("a", io.BytesIO(data := os.urandom(200_000)))
        await Objects(link).get("a", copy := io.BytesIO())
        assert (copy.getvalue(), await Names(link).claim("lab1", "me")) == (data, True)
    async with as_user("little") as link:
        await link.client()
        monkeypatch.setattr(jetstream, "ANSWER_S", 0.3)

        async def told():
            with pytest.raises(PodiumError) as refusal:
                await Names(link).held()
            return "forbids" in refusal.value.message

        await eventually(told)


async def test_a_server_without_tls_or_jetstream_is_told_apart(rig, serve):
    rig.start_nats(store=None)
    assert "JetStream is not available" in await complaint(serve, rig.url)
    assert "TLS with" in await complaint(serve, rig.url.replace("nats:", "tls:"))


@pytest.mark.parametrize("url", ["http://127.0.0.1", "nats://me:hun/ter2@127.0.0.1", "nats://"])
async def test_a_malformed_url_is_not_repeated(serve, url):
    said = await complaint(serve, url)
    assert ("is malformed" in said, "ter2" in said) == (True, False)
