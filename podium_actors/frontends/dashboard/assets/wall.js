// Every device, live. Only those in view are read.

function deviceCard(udid) {
  const [head, about, glass, foot] = [h(".head"), h("p.soft.clip"), h(".glass", blankScreen("Reading…")), h("p.soft.clip")];
  const node = h("article.card.device", { data: { udid } }, head, about, glass, foot);
  let frame = {};
  return {
    node,
    get version() { return frame.version ?? ""; },
    show(device, news, actor = {}) {
      if (news) {
        frame = news;
        fill(glass, frame.bounds ? screenView(frame) : blankScreen(frame.error));
        glass.classList.toggle("stale", Boolean(frame.error));
      }
      if (device.remediation) {
        frame = {};
        fill(glass, blankScreen(device.remediation));
      }
      const [status, word] = device.remediation ? ["warned", device.state]
        : frame.error ? ["failed", "no answer"] : actor.turn ? ["busy", "busy"] : ["live", "free"];
      const turn = actor.turn && actor.turn + (actor.waiting ? `, ${actor.waiting} waiting` : "");
      const line = frame.error || turn || frame.lacking || (frame.elements ? plural(frame.elements.length, "element") : "\u00a0");
      refill(head, [word, device.name], () => [h("b.clip", { title: device.name }, device.name), pill(status, word)]);
      refill(about, device.platform, () => `${udid} · ${device.platform}`);
      refill(foot, line, () => h("bdi", { title: line }, line));
    },
  };
}

function wallView() {
  const [grid, count, errors, off] = [h(".wall"), h("span.soft.grow"), h(""), h("p.soft.off")];
  const filter = h("input", { type: "search", placeholder: "Filter devices", ariaLabel: "Filter" });
  const outlines = h("input", { type: "checkbox", checked: true, onchange: () => grid.classList.toggle("plain", !outlines.checked) });
  const size = h("input", { type: "range", min: 130, max: 420, value: 200, oninput: () => grid.style.setProperty("--size", `${size.value}px`) });
  const node = h("section", h(".toolbar", h("h2", "Devices"), count, h("label.soft", outlines, "Outlines"), h("label.soft", "Size", size), filter), errors, grid, off);
  const cards = new Map();
  const inView = ({ node: card }) => {
    const { top, bottom, width } = card.getBoundingClientRect();
    return width > 0 && bottom > 0 && top < innerHeight;
  };

  poll(node, 400, async () => {
    const have = Object.fromEntries([...cards].filter(([, card]) => inView(card)).map(([udid, card]) => [udid, card.version]));
    const wall = await ask("wall", { have });
    if (!wall.listed) return;
    const udids = wall.devices.map((device) => device.udid);
    for (const udid of cards.keys()) if (!udids.includes(udid)) cards.delete(udid);
    const [frames, turns] = [wall.frames, wall.turns].map((each) => new Map(Object.entries(each)));
    for (const device of wall.devices) {
      if (!cards.has(device.udid)) cards.set(device.udid, deviceCard(device.udid));
      const card = cards.get(device.udid);
      card.show(device, frames.get(device.udid), turns.get(device.udid));
      card.node.hidden = !`${device.udid} ${device.name} ${device.platform}`.toLowerCase().includes(filter.value.toLowerCase());
    }
    refill(grid, udids, () => (udids.length ? udids.map((udid) => cards.get(udid).node)
      : empty("No device is running", "Attach a phone or boot one. It appears here by itself.")));
    fill(count, `${udids.length} attached · ${turns.size} busy`);
    refill(errors, wall.errors, () => wall.errors.map((text) => h(".notice", { data: { status: "warned" } }, text)));
    refill(off, wall.off, () => wall.off.length > 0 && `Not running: ${wall.off.join(", ")}`);
  });
  return node;
}
