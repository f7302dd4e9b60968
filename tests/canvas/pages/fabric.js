(() => {
  const canvas = new fabric.Canvas(newCanvas(), { selection: false });
  canvas.setDimensions({ width: "240px", height: "160px" }, { cssOnly: true });
  const corner = { originX: "left", originY: "top", strokeWidth: 0 };
  const buttons = BUTTONS.map((each) => {
    const { name, x: left, y: top, w, h } = each;
    const shape = new fabric.Rect({ ...corner, width: w, height: h, fill: "blue" });
    const label = each.text ? [new fabric.Text(each.text, { ...corner, fontSize: 26 })] : [];
    const button = new fabric.Group([shape, ...label], { ...corner, name, left, top });
    button.on("mouseup", () => fire(each));
    return button;
  });
  const hud = new fabric.Group(buttons, { ...corner, subTargetCheck: true, selectable: false });
  hud.name = GROUP.name;
  buttons.forEach((button, i) => (button.visible = !BUTTONS[i].hidden));
  canvas.add(hud);
  canvas.setViewportTransform([GROUP.scale, 0, 0, GROUP.scale, GROUP.x, GROUP.y]);
  canvas.renderAll();
  window.ready = true;
})();
