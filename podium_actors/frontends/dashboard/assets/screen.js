// A device's screen: its picture under outlines, or without a picture a drawing of its elements.

function screenView({ bounds, elements = [], picture }) {
  const [left, top, right, bottom] = bounds;
  const [width, height] = [right - left, bottom - top];
  const boxes = elements.map(([role, id, label, value, [l, t, r, b]]) => {
    const style = {
      left: percent(l - left, width), top: percent(t - top, height),
      width: percent(r - l, width), height: percent(b - t, height),
    };
    const title = [role, label, value && `= ${value}`, id && `#${id}`].filter(Boolean).join("  ");
    return h(".box", { style, title, data: { role } }, !picture && h("bdi", value || label));
  });
  const style = { "aspect-ratio": `${width} / ${height}` };
  return h(picture ? ".screen" : ".screen.drawn", { style },
    picture && h("img", { src: picture, alt: "Screenshot" }), boxes);
}

const blankScreen = (text) => h(".screen.blank", h("p.soft", text));
