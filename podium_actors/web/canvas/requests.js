// What the server may ask. Answers are JSON text, which crosses the inspector fastest.
({
  memoryOf,
  pause,
  viewsOf,
  survey,
  handleOf,
  rowOf,
  touchAt,
  aim,
  nextFrame,
  outruns,
  witness,
  offerBridge,
}) => {
  function byHandle(entries) {
    const { handles } = memoryOf(window);
    return new Map([...entries.values()].map((entry) => [handles?.get(entry.node), entry]));
  }

  const requests = {
    async scene({ at, limit }) {
      const { surfaces, entries, cut } = await survey(limit);
      offerBridge(limit);
      const objects = [...entries.values()].filter((entry) => entry.box).map(rowOf);
      const point = at && { x: at[0], y: at[1] };
      const touches = at ? surfaces.map((surface) => touchAt(surface, point, entries)) : [];
      return {
        frameworks: [...new Set(surfaces.map((surface) => surface.framework))],
        canvases: viewsOf(window).flatMap(({ win }) => [...win.document.querySelectorAll("canvas")])
          .length,
        objects,
        cut,
        receiver: handleOf(touches.find((touch) => touch.receiver)?.receiver),
      };
    },

    async aims({ handles, screen, limit }) {
      const { entries } = await survey(limit);
      const known = byHandle(entries);
      return handles.map((handle) => aim(known.get(handle), entries, screen));
    },

    // The last look before a tap.
    async prepare({ handle, screen, limit }) {
      await nextFrame();
      const began = performance.now();
      const before = byHandle((await survey(limit)).entries).get(handle);
      await nextFrame();
      const elapsed = performance.now() - began;
      const { entries } = await survey(limit);
      const target = byHandle(entries).get(handle);
      const found = aim(target, entries, screen);
      if (!found.point) return found;
      if (!before?.box || outruns(before.box, target.box, elapsed))
        return { obstacle: "is moving" };
      witness(target, entries);
      return found;
    },

    async landing({ waitMs }) {
      const { witness: present } = memoryOf(window);
      if (!present) return {}; // another document: the tap led away
      const seen = await Promise.race([present.seen, pause(waitMs)]);
      present.leave();
      return seen ?? { hit: false, cover: "something outside the page" };
    },
  };

  return { requests };
};
