(async () => {
  const options = { width: WIDTH, height: HEIGHT, resolution: devicePixelRatio, autoStart: false };
  const modern = Boolean(PIXI.Application.prototype.init);
  const app = modern
    ? new PIXI.Application()
    : new PIXI.Application({ ...options, view: newCanvas() });
  if (modern) await app.init({ ...options, canvas: newCanvas(), preference: "webgl" });
  shrink(modern ? app.canvas : app.view);
  const named = (node, name) => Object.assign(node, { [modern ? "label" : "name"]: name });

  const hud = app.stage.addChild(named(new PIXI.Container(), GROUP.name));
  hud.position.set(GROUP.x, GROUP.y);
  hud.scale.set(GROUP.scale);
  for (const each of BUTTONS) {
    const button = hud.addChild(named(new PIXI.Container(), each.name));
    Object.assign(button, { x: each.x, y: each.y, visible: !each.hidden, eventMode: "static" });
    const { w, h } = each;
    const shape = button.addChild(new PIXI.Graphics());
    if (!modern) shape.beginFill(0x3366cc);
    if (each.round) shape[modern ? "ellipse" : "drawEllipse"](w / 2, h / 2, w / 2, h / 2);
    else shape[modern ? "rect" : "drawRect"](0, 0, w, h);
    if (modern) shape.fill(0x3366cc);
    if (each.text)
      button.addChild(modern ? new PIXI.Text({ text: each.text }) : new PIXI.Text(each.text));
    button.on("pointertap", () => fire(each));
  }
  app.render();
  if (window.UNPUBLISHED) setInterval(() => app.render(), 50);
  else window.__PIXI_APP__ = app;
  window.ready = true;
})();
