// Where a finger would reach an element, by the engine's own hit test. Boxes are [l, t, r, b].
(() => {
  const spots = [[0.5, 0.5], [0.5, 0.15], [0.5, 0.85], [0.15, 0.5], [0.85, 0.5]];
  const clip = (a, b) => [
    Math.max(a[0], b[0]), Math.max(a[1], b[1]), Math.min(a[2], b[2]), Math.min(a[3], b[3])];
  const empty = (box) => box[2] - box[0] <= 1 || box[3] - box[1] <= 1;
  const parentOf = (node) => node.assignedSlot || node.parentNode || node.host;

  function within(node, ancestor) {
    while (node && node !== ancestor) node = parentOf(node);
    return Boolean(node);
  }

  function hitAt(doc, x, y) {
    let hit = doc.elementFromPoint(x, y);
    for (let inner; hit?.shadowRoot; hit = inner) {
      inner = hit.shadowRoot.elementFromPoint(x, y);
      if (!inner || inner === hit) break;
    }
    return hit;
  }

  function reaches(hit, el, isControl) {
    if (within(hit, el) || hit.closest("label")?.control === el) return true;
    const style = (node) => node.ownerDocument.defaultView.getComputedStyle(node);
    // Slotted text is hit as its host; a bare text, through what holds it or a clear link over it.
    if (within(el, hit)) return !isControl || (hit.shadowRoot && style(el).pointerEvents !== "none");
    return !isControl && hit.matches("a,input") && style(hit).backgroundColor === "rgba(0, 0, 0, 0)";
  }

  // A free point, or the name of what is in the way. `place` is where its document lies.
  function probe(el, box, place, isControl) {
    let cover = null;
    for (const [across, down] of spots) {
      const point = [box[0] + (box[2] - box[0]) * across, box[1] + (box[3] - box[1]) * down];
      cover = obstacle(el, point, place, isControl);
      if (!cover) return point;
    }
    const words = cover.getAttribute("aria-label") || cover.id || (cover.innerText || "").trim();
    return cover.contains(el) ? cover.localName : words.slice(0, 60) || cover.localName;
  }

  function obstacle(el, point, place, isControl) {
    const [x, y] = [(point[0] - place.x) / place.scale, (point[1] - place.y) / place.scale];
    const hit = hitAt(el.ownerDocument, x, y);
    if (hit && !reaches(hit, el, isControl)) return hit;
    return place.outer ? obstacle(place.frame, point, place.outer, true) : null;
  }

  return { clip, empty, probe };
})()
