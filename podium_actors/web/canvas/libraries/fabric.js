({ libraries, boxAround, cornersOf, INERT, TOUCHABLE, CONTROL, INPUT_EVENT, callersOf }) => {
  libraries.push({
    framework: "fabric",
    roots: () => [],

    // It has no registry and no loop, but each canvas measures itself when the window is resized.
    lure: (win) =>
      win.document.querySelector("canvas.upper-canvas")
        ? callersOf(win.fabric?.Canvas?.prototype, "calcOffset", () =>
            win.dispatchEvent(new win.Event("resize")),
          )
        : [],

    open(canvas) {
      if (!canvas.lowerCanvasEl || !canvas.getObjects) return null;
      const apply = (m, { x, y }) => ({
        x: m[0] * x + m[2] * y + m[4],
        y: m[1] * x + m[3] * y + m[5],
      });
      const reachable = (node) =>
        node.evented && (!node.group || (node.group.subTargetCheck && reachable(node.group)));
      const listens = (node) =>
        Object.keys(node.__eventListeners ?? {}).some((type) => INPUT_EVENT.test(type));

      function hit({ clientX, clientY }) {
        const found = canvas.findTarget({ clientX, clientY, target: canvas.upperCanvasEl });
        // Before version 7 it answers with the object, and leaves the inner ones in `targets`.
        const [outer, inner] = found?.subTargets
          ? [found.target, found.subTargets]
          : [found, canvas.targets];
        return inner?.[0] ?? outer;
      }

      return {
        key: canvas,
        element: canvas.upperCanvasEl ?? canvas.lowerCanvasEl,
        size: [canvas.width, canvas.height],
        top: canvas.getObjects(),
        children: (node) => node.getObjects?.(),
        describe: (node) => ({
          name: node.name,
          id: node.id,
          type: node.type,
          text: node.text,
          role: node.role,
          hidden: !node.visible || node.opacity <= 0,
          disabled: !node.evented && listens(node),
          input: !reachable(node) ? INERT : listens(node) ? CONTROL : TOUCHABLE,
        }),
        // `left` and `top` mean different corners in different versions; the matrix does not.
        box(node) {
          const [w, h] = [
            (node.width + node.strokeWidth) / 2,
            (node.height + node.strokeWidth) / 2,
          ];
          const matrix = node.calcTransformMatrix();
          const corners = cornersOf([-w, -h, w, h]);
          return boxAround(corners.map((p) => apply(canvas.viewportTransform, apply(matrix, p))));
        },
        hit: canvas.findTarget && hit,
      };
    },
  });
};
