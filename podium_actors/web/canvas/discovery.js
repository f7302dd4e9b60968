// Finds the scenes of a page. Each file in libraries/ adds to `libraries`:
//
//   framework      its name
//   roots(win)     what the library's own registry holds, if it has one
//   lure(win)      optional: a promise of roots, caught as the library next runs
//   open(root, globals, win)   a surface, or nothing if `root` is not this library's
//
// A surface has:
//
//   key            the same for two roots of one scene
//   element, size  what it draws in, and that element's [width, height] in its own units
//   top            the topmost nodes, and children(node), each in drawing order
//   describe(node) {name, id, type, text, role, hidden, disabled, input}
//   box(node)      in its units; nothing for a group that is only as large as its children
//   hit(point, under)   the node that a touch goes to. `under` are the nodes whose boxes hold it
({ libraries, declared }) => {
  const [INERT, TOUCHABLE, CONTROL] = [0, 1, 2]; // a control has handlers of its own
  const MAX_FRAME_DEPTH = 4;
  const LURE_MS = 300;
  const INPUT_EVENT = /click|tap|(pointer|mouse|touch)(down|up|start|end)/;

  const memoryOf = (win) => (win[Symbol.for("podium.canvas")] ??= { roots: new Set() });
  const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

  function attempt(work) {
    try {
      return work();
    } catch {
      return undefined; // another origin's frame, a throwing getter or a destroyed object
    }
  }

  // The objects on which `method` is called during `provoke`, or else within a few frames.
  async function callersOf(prototype, method, provoke) {
    const original = prototype?.[method];
    if (!original || original.lure) return [];
    const [callers, inherited] = [new Set(), !Object.hasOwnProperty.call(prototype, method)];
    let caught;
    const first = new Promise((resolve) => (caught = resolve));
    prototype[method] = function (...args) {
      callers.add(this);
      caught();
      return original.apply(this, args);
    };
    prototype[method].lure = true;
    try {
      if (provoke) provoke();
      else await Promise.race([first, pause(LURE_MS)]).then(() => pause(0));
    } finally {
      if (inherited) delete prototype[method];
      else prototype[method] = original;
    }
    return [...callers];
  }

  // The page and its frames of the same origin, each with the frame elements that lead to it.
  function viewsOf(win, frames = []) {
    const inner =
      frames.length < MAX_FRAME_DEPTH ? [...win.document.querySelectorAll("iframe")] : [];
    return [
      { win, frames },
      ...inner.flatMap((f) => (f.contentDocument ? viewsOf(f.contentWindow, [...frames, f]) : [])),
    ];
  }

  // No getter is run: reading a page must not set its code going.
  function globalsOf(win) {
    const values = Object.keys(win).map(
      (name) => Object.getOwnPropertyDescriptor(win, name)?.value,
    );
    return [...(win === window ? declared() : []), ...values].filter(
      (value) => value && typeof value === "object" && attempt(() => value.window !== value),
    );
  }

  function surfacesIn(view) {
    const { win } = view;
    const globals = globalsOf(win);
    const { roots } = memoryOf(win);
    const known = [...[win.__PODIUM_CANVAS__ ?? []].flat(), ...roots, ...globals];
    const surfaces = new Map();
    for (const library of libraries) {
      for (const root of [...known, ...(attempt(() => library.roots(win)) ?? [])]) {
        const surface = attempt(() => library.open(root, globals, win));
        if (surface?.element?.isConnected && !surfaces.has(surface.key)) {
          surfaces.set(surface.key, { ...surface, ...view, framework: library.framework });
        }
      }
    }
    return [...surfaces.values()];
  }

  async function findSurfaces() {
    const surfaces = [];
    for (const view of viewsOf(window)) {
      let found = surfacesIn(view);
      const memory = memoryOf(view.win);
      const unseen = libraries.filter(
        (library) => library.lure && !found.some((s) => s.framework === library.framework),
      );
      // Beside a scene that was found, a library that is merely loaded is waited for only once.
      if (!found.length || !memory.lured) {
        memory.lured = true;
        const caught = await Promise.all(unseen.map((library) => library.lure(view.win)));
        for (const root of caught.flat()) memory.roots.add(root);
        if (caught.flat().length) found = surfacesIn(view);
      }
      surfaces.push(...found);
    }
    return surfaces;
  }

  return {
    INERT,
    TOUCHABLE,
    CONTROL,
    INPUT_EVENT,
    memoryOf,
    pause,
    attempt,
    callersOf,
    viewsOf,
    surfacesIn,
    findSurfaces,
  };
};
