// Every string that reaches the page goes through `h` or `fill`, as a text node and never as markup.

/** h("li.row.failed", {title: "…"}, ...children). Children that are null, false or "" are left out. */
function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag || "div");
  node.className = classes.join(" ");
  if (children[0]?.constructor === Object) {
    const { style = {}, data = {}, ...properties } = children.shift();
    for (const [name, value] of Object.entries(style)) node.style.setProperty(name, value);
    Object.assign(node.dataset, data);
    Object.assign(node, properties);
  }
  return fill(node, ...children);
}

function fill(node, ...children) {
  const fragment = document.createDocumentFragment();
  for (const child of children.flat(Infinity)) if (child || child === 0) fragment.append(child);
  node.replaceChildren(fragment);
  return node;
}

/** Fills a node only if `facts` changed, so that polling keeps the selection and the focus. */
function refill(node, facts, build) {
  const key = JSON.stringify(facts);
  if (node.shownFacts !== key) fill(node, build());
  node.shownFacts = key;
}

const pill = (status, text = status) => h("span.pill", { data: { status } }, String(text));
const percent = (part, whole) => `${(100 * part) / (whole || 1)}%`;
const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value, null, 1));
const empty = (title, advice) => h(".empty", h("h2", title), h("p.soft", advice));

function duration(ms) {
  if (ms < 1000) return `${+ms.toFixed(1)} ms`;
  if (ms < 60000) return `${+(ms / 1000).toFixed(2)} s`;
  const seconds = Math.round(ms / 1000);
  return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}
