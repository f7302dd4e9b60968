// Where a touch would go, and where one went.
({ isSolid, holds, middle, overlap, CONTROL, memoryOf, pause, attempt, clip, handleOf }) => {
  const FRAME_LIMIT_MS = 150;
  const TOUCH_DELAY_MS = 300; // how long a tap may take to reach the page
  const WITNESS_LIFE_MS = 60000;
  const GRID = [0.5, 0.35, 0.65, 0.2, 0.8, 0.07, 0.93];
  const SPOTS = GRID.flatMap((u) => GRID.map((v) => [u, v])).sort(
    (a, b) => Math.hypot(a[0] - 0.5, a[1] - 0.5) - Math.hypot(b[0] - 0.5, b[1] - 0.5),
  );

  const isWithin = (entry, outer) => {
    while (entry && entry !== outer) entry = entry.parent;
    return Boolean(entry);
  };

  function markupOf(element) {
    return clip(`<${element.localName}${element.id ? ` id="${element.id}"` : ""}>`);
  }

  // {receiver} if the point reaches the surface, else {cover}: the element of the page in the way.
  function touchAt(surface, point, entries) {
    let [client, inner] = [point, point];
    for (const [i, element] of [...surface.frames, surface.element].entries()) {
      client = inner;
      const top = element.getRootNode().elementFromPoint(client.x, client.y);
      if (!top) return { cover: "the edge of the page" };
      // A canvas that takes no events leaves them to what holds it.
      const deaf = surface.win.getComputedStyle(element).pointerEvents === "none";
      if (!element.contains(top) && !(deaf && top.contains(element)))
        return { cover: markupOf(top) };
      inner = surface.mappings[i].inward(client);
    }
    const under = [];
    for (const entry of entries.values()) {
      if (entry.surface === surface && entry.visible && holds(entry.box, point.x, point.y)) {
        under.push(entry.node);
      }
    }
    const node = surface.hit
      ? surface.hit({ ...inner, clientX: client.x, clientY: client.y }, under)
      : under.reverse().find((each) => entries.get(each).input);
    return { receiver: entries.get(node) ?? null };
  }

  // Whether a touch that goes to `receiver` counts as a touch on `target`.
  function counts(receiver, target) {
    if (isWithin(receiver, target)) {
      // The middle of a card may be its Delete button.
      for (let inner = receiver; inner !== target; inner = inner.parent) {
        if (inner.input === CONTROL && target.input === CONTROL) return false;
      }
      return true;
    }
    if (target.input || target.controls) return false;
    if (isWithin(target, receiver)) return true;
    // A label takes no input. The touch is for what it is written on, not for what is over it.
    for (let outer = target.parent; outer; outer = outer.parent) {
      if (outer.input === CONTROL) return isWithin(receiver, outer);
    }
    return !receiver || (receiver.order < target.order && !target.around);
  }

  // The point nearest to its middle at which it takes a touch, or why there is none.
  function aim(target, entries, screen) {
    if (!target?.visible) return { obstacle: "is no longer shown" };
    if (target.disabled) return { obstacle: "is disabled" };
    if (target.input !== CONTROL && target.controls > 1) {
      return { obstacle: `is a group of ${target.controls} controls` };
    }
    const box = overlap(overlap(target.box, target.surface.area), screen.box);
    if (!isSolid(box)) return { obstacle: "is outside the visible part of the page" };
    let first;
    for (const [u, v] of SPOTS) {
      const point = { x: box[0] + (box[2] - box[0]) * u, y: box[1] + (box[3] - box[1]) * v };
      const covered = screen.covers.find((cover) => holds(cover.box, point.x, point.y));
      const touch = covered ? { cover: covered.name } : touchAt(target.surface, point, entries);
      if (!touch.cover && counts(touch.receiver, target)) {
        return { point: [point.x, point.y], receiver: handleOf(touch.receiver) };
      }
      first ??= touch;
    }
    if (first.cover) return { obstacle: `is covered by ${first.cover}` };
    if (!first.receiver) return { obstacle: "takes no touch anywhere" };
    return { obstacle: "is covered by", receiver: handleOf(first.receiver) };
  }

  const nextFrame = () => Promise.race([new Promise(requestAnimationFrame), pause(FRAME_LIMIT_MS)]);

  // A button that only pulses or bobs is still where it was when the tap arrives.
  function outruns(before, after, ms) {
    const [from, to] = [middle(before), middle(after)];
    const ahead = TOUCH_DELAY_MS / Math.max(ms, 1);
    return !holds(after, to.x + (to.x - from.x) * ahead, to.y + (to.y - from.y) * ahead);
  }

  // Notes where the next touch goes, before the page's own handlers can change the scene.
  function witness(target, entries) {
    const memory = memoryOf(window);
    memory.witness?.leave();
    const windows = [...new Set([window, target.surface.win])];
    // Not mousedown: that of the tap before may still be on its way.
    const listen = (method) => windows.forEach((win) => win[method]("pointerdown", see, true));
    const timer = setTimeout(leave, WITNESS_LIFE_MS);
    let tell;
    memory.witness = { leave, seen: new Promise((resolve) => (tell = resolve)) };

    function leave() {
      clearTimeout(timer);
      listen("removeEventListener");
    }

    function see(event) {
      if (!event.isTrusted) return undefined;
      leave();
      const { surface } = target;
      if (event.currentTarget !== surface.win) return tell({ cover: markupOf(event.target) });
      const { clientX: x, clientY: y } = event;
      const [left, top] = surface.mappings
        .slice(0, -1)
        .reduceRight((b, m) => m.outward(b), [x, y, x, y]);
      const touch = attempt(() => touchAt(surface, { x: left, y: top }, entries));
      if (!touch) return tell({});
      const hit = !touch.cover && counts(touch.receiver, target);
      return tell({ hit, cover: touch.cover, receiver: handleOf(touch.receiver) });
    }

    listen("addEventListener");
  }

  return { touchAt, aim, nextFrame, outruns, witness };
};
