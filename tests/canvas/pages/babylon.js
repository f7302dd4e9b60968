(() => {
  const { ActionManager, ExecuteCodeAction, MeshBuilder, Vector3 } = BABYLON;
  const canvas = newCanvas();
  shrink(canvas);
  const engine = new BABYLON.Engine(canvas, false, { audioEngine: false }, true);
  const scene = new BABYLON.Scene(engine);
  const camera = new BABYLON.FreeCamera(
    "eye",
    new Vector3(WIDTH / 2, -HEIGHT / 2, -DISTANCE),
    scene,
  );
  camera.fov = Math.PI / 3;
  const hud = new BABYLON.TransformNode(GROUP.name, scene);
  hud.position.set(GROUP.x, -GROUP.y, 0);
  hud.scaling.setAll(GROUP.scale);
  for (const each of BUTTONS) {
    const mesh = MeshBuilder[each.round ? "CreateDisc" : "CreatePlane"](each.name, {}, scene);
    Object.assign(mesh, {
      parent: hud,
      isVisible: !each.hidden,
      actionManager: new ActionManager(scene),
    });
    mesh.position.set(each.x + each.w / 2, -each.y - each.h / 2, each.over ? -1 : 0);
    mesh.scaling.set(each.w, each.h, 1);
    mesh.actionManager.registerAction(
      new ExecuteCodeAction(ActionManager.OnPickUpTrigger, () => fire(each)),
    );
  }
  scene.executeWhenReady(() => {
    scene.render();
    window.ready = true;
  });
})();
