"""An app with a backend: it signs in and lists items, over real HTTP or HTTPS."""

import http.client
import json
import ssl
import threading
from collections.abc import Callable, Hashable
from typing import Any
from urllib.parse import urlsplit

from podium_actors.sandbox.app.base import App, System
from podium_actors.sandbox.app.layout import Button, Page

SHOP_ID = "dev.podium.shop"
_PATIENCE_S = 20.0


class Shop(App):
    """`POST /api/login` gives a token, with which `GET /api/items` gives `{items: [{name}]}`."""

    def __init__(
        self, system: System, backend: str, proxy: Callable[[], str | None], trusted: list[str]
    ) -> None:
        self.backend = backend
        self._proxy = proxy
        self._trusted = trusted  # the phone's authorities, as PEM
        self._answers = 0
        super().__init__(system, SHOP_ID, "Podium Shop")

    def reset(self) -> None:
        super().reset()
        self.history = ["login"]
        self.status = ""
        self.token = ""
        self.items: list[str] = []

    def moment(self) -> Hashable:
        return self._answers

    def compose(self, page: Page) -> None:
        if self.screen == "login":
            page.title = "Podium Shop"
            self.text_field(page, "email", "Email")
            self.text_field(page, "password", "Password", secret=True)
            page.buttons(Button("sign_in", "Sign in", self.submit))
        else:
            page.title = "Your items"
            page.buttons(Button("refresh", "Refresh", self.refresh))
            for name in self.items:
                page.label("item", name)
        if self.status:
            page.label("error", self.status)

    def submit(self) -> None:
        credentials = {"email": self.value("email"), "password": self.value("password")}

        def sign_in() -> None:
            self.token = self._fetch("POST", "/api/login", credentials)["token"]
            self._load()
            self.history, self.focus = ["items"], None

        self._in_background(sign_in)

    def refresh(self) -> None:
        self._in_background(self._load)

    def _load(self) -> None:
        self.items = [item["name"] for item in self._fetch("GET", "/api/items")["items"]]

    def _in_background(self, work: Callable[[], None]) -> None:
        def run() -> None:
            try:
                work()
                self.status = ""
            except ssl.SSLCertVerificationError:
                self.status = "Untrusted certificate"
            except (OSError, http.client.HTTPException):
                self.status = "No connection"
            except (ValueError, LookupError, TypeError) as error:
                self.status = str(error)
            self._answers += 1

        threading.Thread(target=run, daemon=True).start()

    def _fetch(self, method: str, path: str, sent: object = None) -> Any:  # noqa: ANN401 - JSON
        backend, proxy = urlsplit(self.backend), self._proxy()
        peer, connection = proxy or backend.netloc, None
        if backend.scheme == "https":
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            for authority in self._trusted:
                context.load_verify_locations(cadata=authority)
            connection = http.client.HTTPSConnection(peer, timeout=_PATIENCE_S, context=context)
            if proxy:
                connection.set_tunnel(backend.netloc)
        target = self.backend + path if proxy and not connection else path
        client = connection or http.client.HTTPConnection(peer, timeout=_PATIENCE_S)
        headers = {"User-Agent": f"PodiumShop ({self.system.name})"}
        headers |= {"Authorization": f"Bearer {self.token}"} if self.token else {}
        headers |= {"Content-Type": "application/json"} if sent else {}
        try:
            client.request(method, target, json.dumps(sent) if sent else None, headers)
            response = client.getresponse()
            if response.status != 200:
                raise ValueError(f"Error {response.status}")
            return json.loads(response.read())
        finally:
            client.close()
