// No Flutter build runs here. This draws the elements that its web engine does, and like it only
// once the middle of the placeholder has been clicked.
holder.innerHTML = `<flutter-view style="position: absolute; width: 240px; height: 160px">
  <flt-glass-pane></flt-glass-pane>
  <flt-semantics-host style="position: absolute; left: 0; top: 0"></flt-semantics-host>
</flutter-view>`;
const shadow = holder.querySelector("flt-glass-pane").attachShadow({ mode: "open" });
shadow.innerHTML = `<canvas width="240" height="160"></canvas>
  <flt-semantics-placeholder role="button" aria-label="Enable accessibility"
    style="position: absolute; inset: 0"></flt-semantics-placeholder>`;

const placeholder = shadow.querySelector("flt-semantics-placeholder");
placeholder.addEventListener("click", ({ offsetX, offsetY }) => {
  const { left, top, width, height } = placeholder.getBoundingClientRect();
  if (Math.hypot(offsetX - left - width / 2, offsetY - top - height / 2) < 1)
    setTimeout(enable, 300);
});

function enable() {
  placeholder.remove();
  const add = (parent, name, style) => {
    const node = parent.appendChild(document.createElement("flt-semantics"));
    node.setAttribute("flt-semantics-identifier", name);
    node.style.cssText = `position: absolute; transform-origin: 0 0; ${style}`;
    return node;
  };
  const host = holder.querySelector("flt-semantics-host");
  const hud = add(
    host,
    GROUP.name,
    "left: 16px; top: 8px; transform: scale(0.4); pointer-events: none",
  );
  for (const each of BUTTONS.filter(({ hidden }) => !hidden)) {
    const box = `left: ${each.x}px; top: ${each.y}px; width: ${each.w}px; height: ${each.h}px`;
    const node = add(hud, each.name, `${box}; pointer-events: all`);
    node.setAttribute("role", "button");
    node.setAttribute("flt-tappable", "");
    node.textContent = each.text ?? "";
    node.addEventListener("click", () => fire(each));
  }
}
window.ready = true;
