// One trace: its timeline, its events as a list, and every device's screen at the chosen moment.

const LIST_PAGE = 300;
const UNLISTED_KEYS = ["type", "atMs", "durationMs", "tookMs", "screen", "name", "lines", "file"];

function screenAt(trace, lane, chosen) {
  const shows = ({ event }) => event.type === "screenshot" || trace.screens[event.screen];
  const item = chosen.lane === lane && shows(chosen) ? chosen
    : lane.items.findLast((each) => each.start <= chosen.end && shows(each));
  if (!item) return blankScreen("Nothing read yet");
  if (item.event.type !== "screenshot") return screenView(trace.screens[item.event.screen]);
  const src = trace.pictures[item.event.file];
  return src ? h(".screen.photo", h("img", { src, alt: "Screenshot" })) : blankScreen("The screenshot is missing");
}

function details({ event, lane, start, length, text, status }) {
  const facts = Object.entries(event).filter(([key, value]) =>
    !UNLISTED_KEYS.includes(key) && value !== null && asText(value) !== "{}");
  return [
    h("h3", pill(status, event.type), " ", h("bdi", text)),
    h("p.soft", `${lane.udid} · at ${duration(start)}`, length > 0 && ` · took ${duration(length)}`),
    h("dl", facts.map(([key, value]) => [h("dt", key), h("dd", asText(value))])),
    Array.isArray(event.lines) && h("pre", event.lines.join("\n")),
  ];
}

function traceViewer(trace, ...actions) {
  const lanes = lanesOf(trace);
  const items = lanes.flatMap((lane) => lane.items).sort((a, b) => a.start - b.start);
  const total = items.reduce((most, item) => Math.max(most, item.end), trace.durationMs) || 1;
  const chart = timeline(lanes, total, select);
  const [list, about, screens] = [h(".events"), h(".details"), h(".moment")];
  let [chosen, matching, from] = [null, items, 0];

  function showList() {
    const turn = (by, text) => h("button.more", { onclick: () => { from += by; showList(); } }, text);
    const rows = matching.slice(from, from + LIST_PAGE).map((item) => (item.entry =
      h(item === chosen ? "button.event.chosen" : "button.event", { onclick: () => select(item), data: { status: item.status } },
        h("span.soft", duration(item.start)), h("i.dot"), h("span.soft", item.lane.udid), h("bdi", item.text))));
    fill(list, from > 0 && turn(-LIST_PAGE, "Earlier"), rows, from + LIST_PAGE < matching.length && turn(LIST_PAGE, "Later"));
  }

  function select(item) {
    chosen?.bar.classList.remove("chosen");
    (chosen = item).bar.classList.add("chosen");
    from = Math.floor(Math.max(0, matching.indexOf(item)) / LIST_PAGE) * LIST_PAGE;
    const focused = list.contains(document.activeElement);
    showList();
    if (focused) item.entry?.focus({ preventScroll: true });
    requestAnimationFrame(() => { list.scrollTop = (item.entry?.offsetTop ?? 0) - list.clientHeight / 2; });
    chart.point(item.end);
    fill(about, details(item));
    fill(screens, [item.lane, ...lanes.filter((lane) => lane !== item.lane)].map((lane) =>
      h("figure", screenAt(trace, lane, item), h("figcaption.soft", lane.udid))));
  }

  function search({ target }) {
    const word = target.value.toLowerCase();
    const holds = (item) => `${item.lane.udid} ${JSON.stringify(item.event)}`.toLowerCase().includes(word);
    [matching, from] = [items.filter(holds), 0];
    showList();
  }

  list.onkeydown = (event) => {
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const next = by && matching[matching.indexOf(chosen) + by];
    if (next) { event.preventDefault(); select(next); }
  };
  const first = items.find((item) => item.row === "step" && item.status === "failed") ?? items.find((item) => item.row === "step") ?? items[0];
  if (first) select(first);
  const facts = [new Date(trace.startedAt).toLocaleString(), duration(trace.durationMs), plural(lanes.length, "device"),
    trace.leftOut > 0 && `${plural(trace.leftOut, "item")} left out`];
  const zoom = h("input", { type: "range", min: 0, max: 7, step: 0.25, value: 0, oninput: () => chart.zoom(2 ** zoom.value) });
  return h(".viewer",
    h(".toolbar", h("h2", trace.tool), pill(trace.status), h("span.soft.grow", facts.filter(Boolean).join(" · ")),
      h("label.soft", "Zoom", zoom), actions),
    h(".card", chart.node),
    h(".panes",
      h(".card.column", h("input", { type: "search", placeholder: "Filter events and logs", ariaLabel: "Filter", oninput: search }), list),
      h(".card", about), h(".card", screens)));
}
