"""URLs such as tel: and myapp:, which a desktop browser hands to a program of this machine.

It does so unasked, or asks in a prompt that nothing can answer and that keeps input from the page.
"""

import json

from podium_actors.bridges.page_link import LinkedPage
from podium_actors.errors import Code, UndeliveredError, excerpt

_OWN = ["http", "https", "about", "data", "blob", "file", "javascript", "view-source", "chrome"]
HOLD_BACK = f"""globalThis.navigation?.addEventListener("navigate", (event) => {{
  const {{ url }} = event.destination;
  if ({json.dumps(_OWN)}.includes(url.split(":")[0])) return;
  event.preventDefault();
  console.warn(`Not opened, since it is for an app: ${{url}}`);
}})"""


class TabPage(LinkedPage):
    async def navigate(self, url: str) -> None:
        if (scheme := url.partition(":")[0].lower()) not in _OWN:
            raise UndeliveredError(
                Code.UNSUPPORTED,
                f"A browser opens no {excerpt(scheme, 40)}: URL.",
                "Begin it with http:// or https://, or open an app's link on a phone.",
            )
        await super().navigate(url)
