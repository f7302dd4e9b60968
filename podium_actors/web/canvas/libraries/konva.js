({ libraries, boxOf, INERT, TOUCHABLE, CONTROL, INPUT_EVENT }) => {
  libraries.push({
    framework: "konva",
    roots: (win) => win.Konva.stages,

    open(stage) {
      if (stage.nodeType !== "Stage") return null;
      const listens = (node) =>
        Object.keys(node.eventListeners).some((type) => INPUT_EVENT.test(type));
      const isShape = (node) => node.nodeType === "Shape";
      return {
        key: stage,
        element: stage.content,
        size: [stage.width(), stage.height()],
        top: stage.children,
        children: (node) => node.children,
        describe(node) {
          const handles = node.nodeType !== "Layer" && listens(node);
          const input = handles ? CONTROL : isShape(node) ? TOUCHABLE : INERT;
          return {
            name: node.name(),
            id: node.id(),
            type: node.getClassName(),
            text: node.attrs.text,
            role: node.attrs.role,
            hidden: !node.visible() || node.opacity() <= 0,
            disabled: handles && !node.isListening(),
            input: node.isListening() ? input : INERT,
          };
        },
        box: (node) => (isShape(node) ? boxOf(node.getClientRect({ skipShadow: true })) : null),
        hit: ({ x, y }) => stage.getIntersection({ x, y }),
      };
    },
  });
};
