"""A real HTTPS backend with a login and a list, and what a server needs to proxy it."""

import datetime as dt
import gzip
import ipaddress
import json
import ssl
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests import needs

SHOP = "dev.podium.shop"
PASSWORD = "hunter2-sesame"
TOKEN = "tk9f3a7c1e5b2d4086"
PAGE = b"""<!doctype html><meta name=viewport content="width=device-width">
<link rel=icon href="data:,"><title>Shop</title>
<div id=form><input id=email placeholder=Email><input id=password type=password
placeholder=Password><button id=sign_in>Sign in</button></div>
<button id=refresh hidden>Refresh</button><ul id=items></ul><p id=error></p>
<script>
const $ = id => document.getElementById(id);
let token;
async function call(path, options) {
  const answer = await fetch(path, options).catch(() => { throw Error("No connection") });
  if (!answer.ok) throw Error("Error " + answer.status);
  return answer.json();
}
async function load() {
  const {items} = await call("/api/items", {headers: {Authorization: "Bearer " + token}});
  $("items").replaceChildren(...items.map(
    item => Object.assign(document.createElement("li"), {textContent: item.name})));
}
const shown = work => () => work().catch(error => $("error").textContent = error.message);
$("sign_in").onclick = shown(async () => {
  const body = JSON.stringify({email: $("email").value, password: $("password").value});
  token = (await call("/api/login", {method: "POST", body})).token;
  await load();
  $("form").hidden = true;
  $("refresh").hidden = false;
});
$("refresh").onclick = shown(load);
</script>"""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append((self.command, self.path))
        if self.path == "/":
            self._send(200, PAGE, "text/html; charset=utf-8")
        elif self.path != "/api/items":
            self._send(404, {"error": "not found"})
        elif self.headers["Authorization"] != f"Bearer {TOKEN}":
            self._send(401, {"error": "who?"})
        else:
            self._send(200, {"items": [{"name": name} for name in self.server.items]})

    def do_POST(self):
        self.server.seen.append((self.command, self.path))
        sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/graphql":
            self._send(200, {"data": {"asked": sent.get("operationName")}})
        elif sent.get("password") == PASSWORD:
            self._send(200, {"token": TOKEN, "user": sent["email"]})
        else:
            self._send(401, {"error": "wrong password"})

    def _send(self, status, body, kind="application/json"):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        if "gzip" in self.headers.get("Accept-Encoding", ""):
            data = gzip.compress(data)
            self.send_header("Content-Encoding", "gzip")
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


class Backend(ThreadingHTTPServer):
    """A context manager. Change `items`; `seen` has each method and path; `stop` ends it early."""

    def __init__(self, folder, *, tls=True):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.items, self.seen = ["Apples", "Pears"], []
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self.server_port}"
        self.certificate, key = _self_signed(folder)
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(self.certificate, key)
            self.socket = context.wrap_socket(
                self.socket, server_side=True, do_handshake_on_connect=False
            )
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def handle_error(self, *_):
        """A client may hang up at any time."""

    def stop(self):
        self.shutdown()
        with suppress(OSError):
            self.server_close()

    def __exit__(self, *_):
        self.stop()


def proxy_env(backend):
    """The settings for real mitmdump, which then trusts the backend."""
    return {
        "PODIUM_MITMDUMP": needs.program("mitmdump"),
        "PODIUM_PROXY_UPSTREAM_CA": str(backend.certificate),
        "PODIUM_PROXY_CA_DIR": str(backend.certificate.parent / "authority"),
    }


def install_shop(phone, backend, *, trust_proxy=True):
    """The app `SHOP`, with the ids of the page. The proxy's authority is made ahead of time."""
    phone.trust(backend.certificate.read_text())
    if trust_proxy:
        phone.trust(authority(backend).read_text())
    return phone.install_shop(backend.url)


def authority(backend):
    """The certificate of the proxies under `proxy_env`."""
    folder = backend.certificate.parent / "authority"
    if not folder.exists():
        folder.mkdir()
        certificate, key = _self_signed(folder, "mitmproxy")
        (folder / "mitmproxy-ca.pem").write_bytes(key.read_bytes() + certificate.read_bytes())
        certificate.rename(folder / "mitmproxy-ca-cert.pem")
    return folder / "mitmproxy-ca-cert.pem"


def _self_signed(folder, common_name="backend"):
    key, today = ec.generate_private_key(ec.SECP256R1()), dt.datetime.now(dt.UTC)
    name, day = x509.Name.from_rfc4514_string(f"CN={common_name}"), dt.timedelta(days=3)
    address = x509.IPAddress(ipaddress.ip_address("127.0.0.1"))
    # Python 3.13 wants an authority to say what it signs: data, certificates and their lists.
    usage = x509.KeyUsage(*(bit in (0, 5, 6) for bit in range(9)))
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, today - day, today + day)
        .add_extension(x509.SubjectAlternativeName([address]), critical=False)
        .add_extension(x509.BasicConstraints(ca=True, path_length=None), critical=True)
        .add_extension(usage, critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, paths = serialization.Encoding.PEM, (folder / "backend.pem", folder / "backend.key")
    paths[0].write_bytes(certificate.public_bytes(pem))
    plain = serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    paths[1].write_bytes(key.private_bytes(pem, *plain))
    return paths


def write_stubs(stubs, root):
    for name, data in stubs.files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data)
    return root
