// Runs before a page's own code. A bundled Pixi or Three tells only its devtools of its scenes.
(() => {
  const memory = (window[Symbol.for("podium.canvas")] ??= { roots: new Set() });
  if (memory.listening) return {};
  memory.listening = true;

  const theirs = window.__PIXI_RENDERER_INIT__;
  window.__PIXI_RENDERER_INIT__ = (renderer, version) => {
    memory.roots.add(renderer);
    theirs?.(renderer, version);
  };

  window.__THREE_DEVTOOLS__ ??= new EventTarget();
  window.__THREE_DEVTOOLS__.addEventListener("observe", ({ detail: renderer }) => {
    if (!renderer.domElement || !renderer.render) return;
    const render = renderer.render;
    let pass = [];
    let passIsOver = true;
    renderer.render = function (scene, camera, ...rest) {
      // Only the scenes of the latest frame count: a level that was left is still in memory.
      if (passIsOver) {
        for (const root of pass) memory.roots.delete(root);
        [pass, passIsOver] = [[], false];
        queueMicrotask(() => (passIsOver = true));
      }
      if (scene.isScene && camera.parent?.type !== "CubeCamera") {
        pass.push({ scene, camera, renderer });
        memory.roots.add(pass[pass.length - 1]);
      }
      return render.call(this, scene, camera, ...rest);
    };
  });
  return {};
})();
