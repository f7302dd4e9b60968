"""A real Chromium and a local web server, for tests and the benchmark."""

import json
import mimetypes
import os
import signal
import subprocess
import tempfile
import threading
import time
import urllib.request
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

# No name resolves but this machine's, so a test reaches nothing else.
LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1 , EXCLUDE localhost"
_UNUSED = (
    "SpareRendererForSitePerProcess,PreloadTopChromeWebUI,WebUIOmniboxPopup,WebUIOmniboxAimPopup"
)
FLAGS = [
    "--headless",
    "--use-angle=swiftshader",
    "--enable-unsafe-swiftshader",
    # Without a GPU, and for tabs that last a second, these are most of what a test costs.
    "--disable-gpu-compositing",
    f"--disable-features={_UNUSED}",
    "--disable-quic",
    "--no-first-run",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-breakpad",
    "--disable-sync",
    "--remote-debugging-port=0",
    LOOPBACK_ONLY,
    *(["--no-sandbox"] if os.name == "posix" and os.geteuid() == 0 else []),
]
PHONE_PAGE = (
    '<!doctype html><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
)
_direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Chromium:
    def __init__(self, port):
        self.port = port
        self.url = f"http://127.0.0.1:{port}"
        self.unused_tab = None  # left by one test for the next, since each costs a process

    def tabs(self):
        return [tab for tab in json.loads(self._ask("/json/list")) if tab["type"] == "page"]

    def new_tab(self):
        return json.loads(self._ask("/json/new?about:blank", "PUT"))

    def close_tab(self, tab):
        with suppress(OSError):  # a test may have closed it
            self._ask(f"/json/close/{tab['id']}")

    def _ask(self, path, method="GET"):
        with _direct.open(urllib.request.Request(self.url + path, method=method), timeout=60) as r:
            return r.read()


@contextmanager
def running_chromium(program, *flags):
    with tempfile.TemporaryDirectory(prefix="chromium-", ignore_cleanup_errors=True) as home:
        process = subprocess.Popen(
            [program, *FLAGS, *flags, f"--user-data-dir={home}", "about:blank"],
            env={"PATH": os.defpath, "HOME": home},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        try:
            port, deadline = Path(home, "DevToolsActivePort"), time.monotonic() + 90
            while not (port.exists() and "\n" in port.read_text()):
                assert process.poll() is None, "Chromium ended"
                assert time.monotonic() < deadline, "Chromium did not start"
                time.sleep(0.02)
            yield Chromium(int(port.read_text().split()[0]))
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


class Site:
    """`url` and `other_url` are two sites to a browser, with the same content."""

    def __init__(self, port):
        self.url = f"http://127.0.0.1:{port}"
        self.other_url = f"http://localhost:{port}"
        self.requests = []  # (method, path with its query, body)
        self.redirects = {}  # a path, and the URL that it leads to
        self._files = {}
        self._folders = {}

    def add(self, path, content, content_type=None, status=200):
        """Serves text or bytes, and returns the URL."""
        data = content.encode() if isinstance(content, str) else content
        self._files[path] = status, content_type or mimetypes.guess_type(path)[0], data
        return self.url + path

    def page(self, body):
        """A new page for a phone, with that HTML."""
        return self.add(f"/page-{len(self._files)}.html", PHONE_PAGE + body)

    def mount(self, prefix, folder):
        """Serves a folder under a prefix such as `/lib`, and returns its URL."""
        self._folders[prefix.rstrip("/") + "/"] = Path(folder)
        return self.url + prefix.rstrip("/")

    def answer(self, path):
        if path in self._files:
            return self._files[path]
        for prefix, folder in list(self._folders.items()):
            file = folder / path.removeprefix(prefix)
            if path.startswith(prefix) and ".." not in path and file.is_file():
                return 200, mimetypes.guess_type(path)[0], file.read_bytes()
        return 404, "text/plain", b"Not found"


@contextmanager
def serving_site():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            site.requests.append((self.command, self.path, body))
            status, content_type, data = site.answer(unquote(urlsplit(self.path).path))
            with suppress(OSError):
                moved_to = site.redirects.get(self.path)
                self.send_response(302 if moved_to else status)
                if moved_to:
                    self.send_header("Location", moved_to)
                self.send_header("Content-Type", content_type or "text/html")
                self.send_header("Content-Length", str(len(data)))
                self.send_header("Cache-Control", "no-store")
                self.end_headers()
                self.wfile.write(data)

        do_POST = do_GET  # noqa: N815

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        site = Site(server.server_port)
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield site
        finally:
            server.shutdown()
