(() => {
  const canvas = newCanvas();
  const app = new pc.Application(canvas, { elementInput: new pc.ElementInput(canvas) });
  app.graphicsDevice.maxPixelRatio = devicePixelRatio;
  app.setCanvasFillMode(pc.FILLMODE_NONE, 240, 160);
  app.setCanvasResolution(pc.RESOLUTION_AUTO);
  const add = (parent, name, component, options) => {
    const entity = new pc.Entity(name);
    parent.addChild(entity);
    entity.addComponent(component, options);
    return entity;
  };
  add(app.root, "eye", "camera", { fov: 60 }).setPosition(0, 0, DISTANCE);
  const screen = add(app.root, "", "screen", {
    screenSpace: true,
    scaleMode: pc.SCALEMODE_BLEND,
    referenceResolution: [WIDTH, HEIGHT],
  });
  const corner = { anchor: [0, 1, 0, 1], pivot: [0, 1] };
  const hud = add(screen, GROUP.name, "element", {
    ...corner,
    type: "group",
    width: 480,
    height: 370,
  });
  hud.setLocalPosition(GROUP.x, -GROUP.y, 0);
  hud.setLocalScale(GROUP.scale, GROUP.scale, 1);
  for (const each of BUTTONS) {
    const options = { ...corner, type: "image", width: each.w, height: each.h, useInput: true };
    const button = add(hud, each.name, "element", options);
    button.setLocalPosition(each.x, -each.y, 0);
    button.element.on("click", () => fire(each));
    button.enabled = !each.hidden;
  }
  const ball = add(app.root, "ball", "render", { type: "sphere" });
  ball.setPosition(100, -60, 0);
  ball.setLocalScale(40, 40, 40);
  app.once("postrender", () => {
    app.autoRender = false;
    window.ready = true;
  });
  app.start();
})();
