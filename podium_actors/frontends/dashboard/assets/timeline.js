// The lanes of a trace: one for each device, all on one clock.

const ROWS = { flow: "flows", step: "steps", request: "requests", screen: "screens", logs: "logs" };
const MAX_STACKED = 6;

function describe(event) {
  switch (event.type) {
    case "step": return String(event.name ?? event.action);
    case "request": return `${event.method ?? "GET"} ${event.url} → ${event.status ?? event.error ?? "no answer"}`;
    case "logs": return plural(event.lines?.length ?? 0, "log line");
    case "screenshot": return "Screenshot";
    case "screen": return "Last screen";
    default: return String(event.name ?? event.type);
  }
}

function verdict(event) {
  if (event.type === "request") return event.error || event.status >= 400 ? "failed" : "request";
  return event.type === "step" || event.type === "flow" ? event.status : "note";
}

/** The devices of a trace, each with its flows and their events in the order of time. */
function lanesOf(trace) {
  const lanes = new Map();
  for (const { events, ...track } of trace.tracks) {
    const udid = track.udid ?? "no device";
    if (!lanes.has(udid)) lanes.set(udid, { udid, name: track.device ?? "", items: [] });
    const lane = lanes.get(udid);
    for (const event of [{ ...track, type: "flow" }, ...events]) {
      const length = Number(event.tookMs ?? event.durationMs) || 0;
      const row = event.type === "screenshot" || event.type === "audit" ? "screen" : event.type;
      lane.items.push({
        event, lane, row, length, start: event.atMs, end: event.atMs + length,
        text: describe(event), status: verdict(event),
      });
    }
  }
  for (const lane of lanes.values()) lane.items.sort((a, b) => a.start - b.start);
  return [...lanes.values()];
}

/** Requests that overlap, and the steps inside a step, go on lines of their own. */
function stacked(items) {
  const lines = [];
  for (const item of [...items].sort((a, b) => a.start - b.start || b.length - a.length)) {
    const free = lines.find((line) => line.at(-1).end <= item.start + 2); // times are rounded
    if (free || lines.length === MAX_STACKED) (free ?? lines.at(-1)).push(item);
    else lines.push([item]);
  }
  return lines;
}

function timeline(lanes, total, select) {
  const bar = (item) => (item.bar = h(item.length ? "button.bar" : "button.bar.instant", {
    title: item.text, tabIndex: -1, onclick: () => select(item),
    data: { status: item.status, type: item.event.type },
    style: { left: percent(item.start, total), width: percent(item.length, total) },
  }, item.length > 0 && h("bdi", item.text)));
  const rowsOf = (lane) => [...new Set([...Object.keys(ROWS), ...lane.items.map((item) => item.row)])]
    .flatMap((row) => stacked(lane.items.filter((item) => item.row === row)).map((line, i) =>
      h(".line", h(".label", row === "flow" && !i ? h("b", { title: lane.udid }, lane.udid) : !i && (ROWS[row] ?? row)),
        h(".rail", line.map(bar)))));
  const ruler = h(".rail");
  const cursor = h(".cursor");
  const sheet = h(".sheet", h(".line.ruler", h(".label"), ruler), lanes.map((lane) => h(".lane", rowsOf(lane))), cursor);

  function zoom(factor) {
    sheet.style.width = `${100 * factor}%`;
    const rough = Math.max(1, total / factor / 8);
    const unit = 10 ** Math.floor(Math.log10(rough));
    const step = unit * [1, 2, 5, 10].find((n) => n * unit >= rough);
    const ticks = Array.from({ length: Math.ceil((total * 0.97) / step) }, (_, i) => i * step);
    fill(ruler, ticks.map((ms) => h("span.tick", { style: { left: percent(ms, total) } }, duration(ms))));
  }
  zoom(1);
  return { node: h(".timeline", sheet), zoom, point: (ms) => sheet.style.setProperty("--at", ms / total) };
}
