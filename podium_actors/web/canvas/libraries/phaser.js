({ libraries, boxAround, boxOf, isSolid, cornersOf, shapeBox, INERT, CONTROL, callersOf }) => {
  libraries.push({
    framework: "phaser",
    roots: () => [],

    async lure({ Phaser }) {
      const managers = await callersOf(Phaser?.Scenes?.SceneManager?.prototype, "update");
      return managers.map((manager) => manager.game);
    },

    open(game) {
      if (!game.scene?.getScenes || !game.canvas) return null;
      const scenes = game.scene.scenes.filter(
        ({ sys }) => sys.isVisible() && (sys.isActive() || sys.isPaused()),
      );
      const chainOf = (node) => (node ? [node, ...chainOf(node.parentContainer)] : []);
      const cameraOf = (node) =>
        node.scene.sys.cameras.cameras.find(
          (camera) =>
            camera.visible && !chainOf(node).some((each) => each.cameraFilter & camera.id),
        );

      // A camera's matrix holds its scroll in version 4 but not in 3. Both map screen to world.
      function onScreen(camera, points) {
        const [o, i, j] = [
          [0, 0],
          [1000, 0],
          [0, 1000],
        ].map(([x, y]) => camera.getWorldPoint(x, y));
        const [a, b, c, d] = [i.x - o.x, i.y - o.y, j.x - o.x, j.y - o.y];
        const scale = 1000 / (a * d - b * c);
        return points.map(({ x, y }) => ({
          x: (d * (x - o.x) - c * (y - o.y)) * scale,
          y: (a * (y - o.y) - b * (x - o.x)) * scale,
        }));
      }

      function worldCorners(node) {
        const area = node.input?.hitArea && shapeBox(node.input.hitArea);
        if (area && isSolid(area)) {
          const matrix = node.getWorldTransformMatrix();
          const [dx, dy] = [node.displayOriginX ?? 0, node.displayOriginY ?? 0];
          return cornersOf(area).map(({ x, y }) => matrix.transformPoint(x - dx, y - dy, {}));
        }
        return node.getBounds && !node.list ? cornersOf(boxOf(node.getBounds())) : null;
      }

      return {
        key: game,
        element: game.canvas,
        size: [game.canvas.width, game.canvas.height],
        top: scenes.flatMap(({ sys }) => sys.displayList.list),
        children: (node) => node.list,
        describe: (node) => ({
          name:
            node.name || (node.type === "Image" || node.type === "Sprite" ? node.texture.key : ""),
          type: node.type,
          text: node.text,
          role: node.data?.get("role"),
          hidden: node.visible === false || node.alpha <= 0 || !cameraOf(node),
          disabled: node.input && !(node.input.enabled && node.scene.sys.input.isActive()),
          input: node.input?.enabled ? CONTROL : INERT,
        }),
        box(node) {
          const corners = worldCorners(node);
          if (!corners) return null;
          const camera = cameraOf(node) ?? node.scene.sys.cameras.main;
          const lag = (factor) =>
            1 - chainOf(node).reduce((all, each) => all * (each[factor] ?? 1), 1);
          const [dx, dy] = [
            camera.scrollX * lag("scrollFactorX"),
            camera.scrollY * lag("scrollFactorY"),
          ];
          return boxAround(
            onScreen(
              camera,
              corners.map(({ x, y }) => ({ x: x + dx, y: y + dy })),
            ),
          );
        },
        hit({ x, y }) {
          for (const { sys } of [...scenes].reverse()) {
            if (!sys.input.isActive()) continue;
            for (const camera of sys.cameras.getCamerasBelowPointer({ x, y })) {
              const over = game.input.hitTest({ x, y }, sys.input._list, camera, []);
              if (over.length) return sys.input.sortGameObjects(over, { camera })[0];
            }
          }
          return null;
        },
      };
    },
  });
};
