({
  libraries,
  boxAround,
  multiply,
  cubeCorners,
  project,
  depthAt,
  nearestOf,
  INERT,
  TOUCHABLE,
  CONTROL,
}) => {
  libraries.push({
    framework: "playcanvas",
    roots: ({ pc }) => [pc.AppBase?.getApplication?.(), pc.app],

    open(app) {
      if (!app.graphicsDevice || !app.root?.findComponents) return null;
      const { canvas } = app.graphicsDevice;
      const [width, height] = [canvas.clientWidth, canvas.clientHeight];
      const cameras = app.systems.camera.cameras.filter((camera) => !camera.renderTarget).reverse();
      const lenses = cameras.map(({ rect, layers, projectionMatrix, entity }) => ({
        layers,
        toClip: multiply(projectionMatrix.data, entity.getWorldTransform().clone().invert().data),
        view: [
          rect.x * width,
          (1 - rect.y - rect.w) * height,
          (rect.x + rect.z) * width,
          (1 - rect.y) * height,
        ],
      }));
      const lensOf = (component) =>
        lenses.find((lens) => component.layers.some((layer) => lens.layers.includes(layer)));
      const bodyOf = (node) => [node.render, node.model].find((component) => component?.enabled);
      const partsOf = (node) => (bodyOf(node)?.meshInstances ?? []).filter((part) => part.visible);

      function depthOf(node, x, y) {
        const depths = partsOf(node).map(({ mesh, node: holder }) => {
          const [positions, indices] = [[], []];
          const [vertices, indexed] = [mesh.getPositions(positions), mesh.getIndices(indices)];
          const vertex = (i) => {
            const at = (indexed ? indices[i] : i) * 3;
            return { x: positions[at], y: positions[at + 1], z: positions[at + 2] };
          };
          const { toClip, view } = lensOf(bodyOf(node));
          const matrix = multiply(toClip, holder.getWorldTransform().data);
          return depthAt(x, y, view, { matrix, count: indexed || vertices, vertex, facing: 0 });
        });
        return Math.min(...depths);
      }

      return {
        key: app,
        element: canvas,
        size: [width, height],
        top: app.root.children,
        children: (node) => node.children,
        describe(node) {
          const element = node.element?.enabled ? node.element : null;
          const takes = element ? (element.useInput ? CONTROL : INERT) : bodyOf(node) && TOUCHABLE;
          return {
            name: node.name === "Untitled" ? "" : node.name,
            type: node.button ? "button" : (element?.type ?? (bodyOf(node) ? "mesh" : "entity")),
            text: element?.text,
            role: node.button ? "button" : "",
            hidden: !node.enabled || (element?.opacity === 0 && !node.children.length),
            disabled: node.button && !node.button.active,
            input: takes || INERT,
          };
        },
        box(node) {
          const { element } = node;
          if (element?.enabled) {
            if (element.screen?.screen.screenSpace) return boxAround(element.canvasCorners);
            const { toClip, view } = lensOf(element);
            return project(toClip, element.worldCorners, view);
          }
          const corners = partsOf(node).flatMap(({ aabb }) =>
            cubeCorners(aabb.getMin(), aabb.getMax()),
          );
          const lens = corners.length && lensOf(bodyOf(node));
          return lens ? project(lens.toClip, corners, lens.view) : null;
        },
        // Elements take input from the engine. Meshes do only if the app casts its own ray.
        hit({ x, y }, under) {
          for (const camera of cameras) {
            const element = app.elementInput?._getTargetElementByCoords(camera, x, y);
            if (element) return element.entity;
          }
          return nearestOf(under, (node) => depthOf(node, x, y));
        },
      };
    },
  });
};
