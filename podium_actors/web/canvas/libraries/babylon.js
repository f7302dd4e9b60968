({
  libraries,
  boxAround,
  boxOf,
  cornersOf,
  multiply,
  cubeCorners,
  project,
  INERT,
  TOUCHABLE,
  CONTROL,
}) => {
  libraries.push({
    framework: "babylon",
    roots: (win) => win.BABYLON.EngineStore.Instances.flatMap((engine) => engine.scenes),

    open(root) {
      const scene = root.scenes?.[0] ?? root;
      if (!scene.rootNodes || !scene.getEngine) return null;
      const engine = scene.getEngine();
      const camera = scene.cameraToUseForPointers ?? scene.activeCamera;
      const level = engine.getHardwareScalingLevel();
      const [width, height] = [
        engine.getRenderWidth(true) * level,
        engine.getRenderHeight(true) * level,
      ];
      const port = camera.viewport;
      const view = boxOf({
        x: port.x * width,
        y: (1 - port.y - port.height) * height,
        width: port.width * width,
        height: port.height * height,
      });
      const toClip = multiply(camera.getProjectionMatrix().m, camera.getViewMatrix().m);

      // Buttons are the controls of a full-screen GUI texture, which lies over the meshes.
      const panels = scene.textures.filter((texture) => texture.rootContainer && texture.layer);
      const isGui = (node) => Boolean(node.onPointerClickObservable);
      const guiScale = (node) => width / node.host.getSize().width;
      const listens = (node) =>
        node.isPointerBlocker ||
        ["Click", "Down", "Up"].some((kind) => node[`onPointer${kind}Observable`].hasObservers());

      const describeControl = (node) => ({
        name: node.name,
        type: node.getClassName(),
        text: node.typeName === "InputPassword" ? "" : node.text,
        role: node.typeName === "Button" ? "button" : "",
        hidden: !node.isVisible || node.notRenderable || node.alpha <= 0,
        disabled: !node.isEnabled,
        input: node.isHitTestVisible && listens(node) ? CONTROL : INERT,
      });

      function describeMesh(node) {
        const drawn = node.getTotalVertices?.() > 0;
        const unseen =
          !node.isVisible || node.visibility <= 0 || !(node.layerMask & camera.layerMask);
        const handles = node.actionManager?.hasPickTriggers;
        return {
          name: node.name,
          id: node.id,
          type: node.getClassName(),
          text: node.metadata?.text,
          role: node.metadata?.role,
          hidden: !node.isEnabled(false) || (drawn && unseen && !node.getChildren().length),
          disabled: handles && !node.isPickable,
          input: !drawn || unseen || !node.isPickable ? INERT : handles ? CONTROL : TOUCHABLE,
        };
      }

      function controlBox(node) {
        const { left: x, top: y, width: w, height: h } = node._currentMeasure;
        const placed = cornersOf([x, y, x + w, y + h]).map((corner) => {
          node._transformMatrix.transformCoordinates(corner.x, corner.y, corner);
          return corner;
        });
        return boxAround(placed).map((edge) => edge * guiScale(node));
      }

      function meshBox(node) {
        if (!(node.getTotalVertices?.() > 0)) return null;
        const matrix = multiply(toClip, node.computeWorldMatrix(true).m);
        const { minimum, maximum } = node.getBoundingInfo().boundingBox;
        return project(matrix, cubeCorners(minimum, maximum), view);
      }

      return {
        key: scene,
        element: engine.getRenderingCanvas(),
        size: [width, height],
        top: [...scene.rootNodes, ...panels.flatMap((panel) => panel.rootContainer.children)],
        children: (node) => (isGui(node) ? node.children : node.getChildren()),
        describe: (node) => (isGui(node) ? describeControl(node) : describeMesh(node)),
        box: (node) => (isGui(node) ? controlBox(node) : meshBox(node)),
        hit({ x, y }, under) {
          const takes = (node) =>
            describeControl(node).input && node.contains(x / guiScale(node), y / guiScale(node));
          const control = under.filter((node) => isGui(node) && takes(node)).pop();
          return control ?? scene.pick(x, y, undefined, false, camera)?.pickedMesh;
        },
      };
    },
  });
};
