// `window.__podiumCanvas`, in podium's form: CSS pixels from the corner of the canvas.
// A page that defines it is read through it. Any other gets ours, for a caller's own scripts.
({ libraries, boxOf, holds, middle, INERT, CONTROL, memoryOf, contentBox, lookAt, rowOf }) => {
  const OURS = Symbol.for("podium.canvas.bridge");
  const POINT = 4; // the side of the box of an object that gives only its middle
  const area = (canvas) => canvas.offsetWidth * canvas.offsetHeight;

  // Its objects are made anew by each call, but a handle must last from one read to the next.
  function lasting(memory, objects) {
    const [before, nodes, counts] = [memory.bridged ?? new Map(), new Map(), new Map()];
    for (const object of objects) {
      const name = JSON.stringify([object.id, object.name, object.type, object.id ?? object.text]);
      counts.set(name, (counts.get(name) ?? 0) + 1);
      const key = name + counts.get(name);
      nodes.set(key, Object.assign(before.get(key) ?? {}, { object }));
    }
    memory.bridged = nodes;
    return [...nodes.values()];
  }

  libraries.push({
    framework: "custom",
    roots: (win) => [win.__podiumCanvas],

    open(bridge, _, win) {
      if (bridge !== win.__podiumCanvas || bridge[OURS]) return null;
      const canvases = [...win.document.querySelectorAll("canvas")];
      const element = bridge.canvas ?? canvases.sort((a, b) => area(b) - area(a))[0];
      const { box } = contentBox(element);
      return {
        key: bridge,
        element,
        size: [box[2] - box[0], box[3] - box[1]],
        top: lasting(memoryOf(win), bridge.inspect().objects.filter(Boolean)),
        children: () => [],
        describe: ({ object }) => ({
          ...object,
          id: String(object.id ?? ""),
          hidden: object.visible === false,
          input: object.interactable === false ? INERT : CONTROL,
        }),
        box: ({ object: { bbox, x, y } }) =>
          boxOf(bbox ?? { x: x - POINT / 2, y: y - POINT / 2, width: POINT, height: POINT }),
      };
    },
  });

  function objectOf(entry) {
    const [, , framework, name, id, type, text, role] = rowOf(entry);
    const [left, top] = entry.surface.area;
    const box = entry.box.map((edge, i) => edge - (i % 2 ? top : left));
    const bbox = { x: box[0], y: box[1], width: box[2] - box[0], height: box[3] - box[1] };
    const interactable = entry.input !== INERT && !entry.disabled;
    const about = { name, id, type, text, role, framework, visible: entry.visible, interactable };
    return { ...about, ...middle(box), bbox };
  }

  function offerBridge(limit) {
    const read = () => [...lookAt(limit).entries.values()].filter((e) => e.box).map(objectOf);
    const fits = (object, by, value) =>
      by === "text" || by === "type"
        ? object[by].includes(value)
        : object[by === "id" || by === "role" ? by : "name"] === value;
    window.__podiumCanvas ??= {
      [OURS]: true,
      get framework() {
        return lookAt(0).surfaces[0]?.framework ?? "unknown";
      },
      inspect(by, value) {
        const objects = read().filter((each) => !by || value === undefined || fits(each, by, value));
        return { framework: this.framework, objects };
      },
      hitTest: (x, y) =>
        read()
          .reverse()
          .find((each) => each.visible && holds(boxOf(each.bbox), x, y)) ?? null,
      objectRect: (name) => read().find((each) => each.name === name)?.bbox ?? null,
    };
  }

  return { offerBridge };
};
