({
  libraries,
  boxAround,
  boxOf,
  isSolid,
  cornersOf,
  shapeBox,
  INERT,
  CONTROL,
  INPUT_EVENT,
  callersOf,
}) => {
  libraries.push({
    framework: "pixi",
    roots: () => [],
    lure: ({ PIXI }) => callersOf((PIXI?.AbstractRenderer ?? PIXI?.Renderer)?.prototype, "render"),

    open(root) {
      const renderer = root.renderer ?? root;
      const stage = root.stage ?? renderer.lastObjectRendered;
      if (!renderer.screen || !stage?.toGlobal) return null;
      const Boundary = renderer.events?.rootBoundary.constructor;
      const listens = (node) => node.eventNames().some((type) => INPUT_EVENT.test(String(type)));
      // Minifiers rename classes, so the type is told from what a node has.
      const typeOf = (node) => {
        if (typeof node.text === "string") return "Text";
        if (node.drawRect) return "Graphics";
        if (node.texture) return node.anchor ? "Sprite" : "Mesh";
        return "Container";
      };
      return {
        key: renderer,
        element: renderer.canvas ?? renderer.view,
        size: [renderer.screen.width, renderer.screen.height],
        top: stage.children,
        children: (node) => node.children,
        describe(node) {
          const name = "label" in node ? node.label : node.name;
          return {
            name: name === "Sprite" || name === "Graphics" ? "" : name, // Pixi's own defaults
            type: typeOf(node),
            text: node.text ?? node.accessibleTitle,
            role: node.accessible ? node.accessibleType : "",
            hidden: !node.visible || !node.renderable || node.alpha <= 0,
            disabled: !node.interactive && listens(node),
            input: node.interactive ? CONTROL : INERT,
          };
        },
        box(node) {
          const area = node.hitArea && shapeBox(node.hitArea);
          if (area && isSolid(area)) return boxAround(cornersOf(area).map((p) => node.toGlobal(p)));
          if (node.children?.length && typeOf(node) === "Container") return null;
          const drawn = boxOf(node.getBounds());
          return isSolid(drawn) ? drawn : boxAround([node.toGlobal({ x: 0, y: 0 })]);
        },
        hit: Boundary && (({ x, y }) => new Boundary(stage).hitTest(x, y)),
      };
    },
  });
};
