// Walks every surface into one list of entries, with boxes in the top page's CSS pixels.
({
  isSolid,
  overlap,
  union,
  INERT,
  CONTROL,
  memoryOf,
  attempt,
  viewsOf,
  surfacesIn,
  findSurfaces,
}) => {
  const MAX_TEXT = 200;

  const clip = (value) =>
    typeof value === "string"
      ? value.slice(0, MAX_TEXT).replace(/[\ud800-\udfff]/gu, "\ufffd")
      : "";

  // Inside its border and padding, however CSS has scaled it.
  function contentBox(element) {
    const outer = element.getBoundingClientRect();
    const style = element.ownerDocument.defaultView.getComputedStyle(element);
    const inset = (side) =>
      (parseFloat(style[`border${side}Width`]) || 0) + (parseFloat(style[`padding${side}`]) || 0);
    const [sx, sy] = [
      outer.width / element.offsetWidth || 1,
      outer.height / element.offsetHeight || 1,
    ];
    const box = [
      outer.left + inset("Left") * sx,
      outer.top + inset("Top") * sy,
      outer.right - inset("Right") * sx,
      outer.bottom - inset("Bottom") * sy,
    ];
    return { box, hidden: style.visibility !== "visible" };
  }

  // From the units of something `size` large to the place where it is shown, and back.
  function mapping(box, [width, height]) {
    const [sx, sy] = [(box[2] - box[0]) / width || 0, (box[3] - box[1]) / height || 0];
    return {
      outward: (b) => [
        box[0] + b[0] * sx,
        box[1] + b[1] * sy,
        box[0] + b[2] * sx,
        box[1] + b[3] * sy,
      ],
      inward: ({ x, y }) => ({ x: (x - box[0]) / sx, y: (y - box[1]) / sy }),
    };
  }

  function place(surface) {
    const inside = (frame) => [frame.contentWindow.innerWidth, frame.contentWindow.innerHeight];
    const steps = [
      ...surface.frames.map((frame) => [contentBox(frame), inside(frame)]),
      [contentBox(surface.element), surface.size],
    ];
    surface.hidden = steps.some(([content]) => content.hidden);
    surface.mappings = steps.map(([content, size]) => mapping(content.box, size));
    surface.outward = (box) => surface.mappings.reduceRight((b, m) => m.outward(b), box);
    surface.area = surface.outward([0, 0, ...surface.size]);
  }

  function ownBox({ surface, node }) {
    const box = attempt(() => surface.box(node));
    return box?.every(Number.isFinite) ? surface.outward(box) : null;
  }

  // With a stack of its own, since a scene may nest deeper than a script may recurse.
  function walk(surface, entries, limit) {
    const [first, seen] = [entries.size, []];
    const stack = [...surface.top].reverse().map((node) => [node, null]);
    while (stack.length && entries.size < limit) {
      const [node, parent] = stack.pop();
      const about = !entries.has(node) && attempt(() => surface.describe(node));
      if (!about) continue;
      const entry = {
        node,
        surface,
        parent,
        about,
        order: first + seen.length,
        input: about.input ?? INERT,
        hidden: Boolean(about.hidden || (parent ?? surface).hidden),
        disabled: Boolean(about.disabled || parent?.disabled),
        controls: 0, // the visible ones inside it
        box: null,
        around: null, // its visible children
      };
      entries.set(node, entry);
      seen.push(entry);
      const children = attempt(() => surface.children(node)) ?? [];
      for (let i = children.length - 1; i >= 0; i--) stack.push([children[i], entry]);
    }
    for (const entry of seen.reverse()) {
      entry.box = ownBox(entry) ?? entry.around ?? entry.box;
      if (!entry.box) continue;
      const solid = !entry.hidden && isSolid(entry.box);
      entry.visible = solid && isSolid(overlap(entry.box, surface.area));
      const { parent } = entry;
      if (!parent) continue;
      parent.box ??= entry.box; // a hidden group is still somewhere
      if (solid) parent.around = parent.around ? union(parent.around, entry.box) : entry.box;
      parent.controls += entry.controls + Number(entry.visible && entry.input === CONTROL);
    }
    return stack.length > 0;
  }

  const survey = async (limit) => lookAt(limit, await findSurfaces());

  // By default at the scenes that are in reach without a wait.
  function lookAt(limit, surfaces = viewsOf(window).flatMap(surfacesIn)) {
    const entries = new Map();
    let cut = false;
    for (const surface of surfaces) {
      place(surface);
      cut = walk(surface, entries, limit) || cut;
    }
    return { surfaces, entries, cut };
  }

  // A number that stays with a node for as long as the page lives.
  function handleOf(entry) {
    if (!entry) return 0;
    const memory = memoryOf(window);
    memory.handles ??= new WeakMap();
    if (!memory.handles.has(entry.node)) {
      memory.handles.set(entry.node, (memory.lastHandle = (memory.lastHandle ?? 0) + 1));
    }
    return memory.handles.get(entry.node);
  }

  // In the order of `SceneObject`'s fields.
  function rowOf(entry) {
    const { name, id, type, text, role } = entry.about;
    return [
      handleOf(entry),
      handleOf(entry.parent),
      entry.surface.framework,
      ...[name, id, type, text, role].map(clip),
      entry.box.map((edge) => Math.round(edge * 10) / 10),
      entry.visible,
      entry.disabled,
      entry.input,
    ];
  }

  return { clip, contentBox, survey, lookAt, handleOf, rowOf };
};
