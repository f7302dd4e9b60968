// Asking the server. Nothing is asked while the page is hidden, so nothing is read from a device.

class Refusal extends Error {
  constructor(status, { message, data }) {
    super([message, data?.remediation].filter(Boolean).join(" "));
    this.status = status;
  }
}

async function request(path, body) {
  const token = sessionStorage.getItem("token");
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const response = await fetch(`api/${path}`, { method: body ? "POST" : "GET", body, headers });
  if (!response.ok) throw new Refusal(response.status, (await response.json()).error);
  return response;
}

const ask = async (path, body) => (await request(path, body && JSON.stringify(body))).json();
const notice = (text) => h(".notice", { role: "alert", data: { status: "failed" } }, text);

/** Runs `work` again and again for as long as `node` is on the page. */
async function poll(node, pauseMs, work) {
  const link = document.getElementById("link");
  await null; // until the caller has attached it
  while (node.isConnected) {
    try {
      if (!document.hidden) await work();
      refill(link, "live", () => pill("live", "Live"));
    } catch (error) {
      if (error.status === 401) return askForToken();
      const text = error instanceof Refusal ? error.message : "The server does not answer";
      refill(link, text, () => pill("failed", text));
    }
    await new Promise((resolve) => setTimeout(resolve, pauseMs));
  }
}

function askForToken() {
  const field = h("input", { type: "password", ariaLabel: "Token", pattern: "[!-~]+", required: true });
  const onsubmit = (event) => {
    event.preventDefault();
    sessionStorage.setItem("token", field.value);
    route();
  };
  fill(document.querySelector("main"), h("form.empty", { onsubmit },
    empty("This server needs its token", "It is the value of PODIUM_HTTP_TOKEN."),
    field, " ", h("button.action", "Open")));
  field.focus();
}
