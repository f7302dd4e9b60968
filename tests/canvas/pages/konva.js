(() => {
  const stage = new Konva.Stage({ container: holder, width: WIDTH, height: HEIGHT });
  Object.assign(holder.style, { transform: "scale(0.8)", transformOrigin: "0 0" });
  const layer = new Konva.Layer();
  const hud = new Konva.Group({ ...GROUP, scale: { x: GROUP.scale, y: GROUP.scale } });
  stage.add(layer.add(hud));
  for (const each of BUTTONS) {
    const { name, x, y, w, h } = each;
    const button = new Konva.Group({ name, x, y, visible: !each.hidden });
    button.add(
      each.round
        ? new Konva.Ellipse({ x: w / 2, y: h / 2, radiusX: w / 2, radiusY: h / 2, fill: "red" })
        : new Konva.Rect({ width: w, height: h, fill: "blue" }),
    );
    if (each.text) button.add(new Konva.Text({ text: each.text, fontSize: 26 }));
    button.on("pointerclick", () => fire(each));
    hud.add(button);
  }
  layer.draw();
  window.ready = true;
})();
