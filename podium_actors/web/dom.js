// The rendered page as rows in tree order, through shadow roots and the frames that it may read.
(meaning, { clip, empty, probe }) => {
  const MAX_ROWS = 5000; // and then as many again of those in view
  const MAX_DEPTH = 400;
  const FIRST_PAINT_MS = 250;
  const MAX_TEXT = 2000;
  const EVERYWHERE = [-1e9, -1e9, 1e9, 1e9];
  const LEAVES = new Set(["input", "select", "textarea", "img", "video", "progress", "meter"]);
  const CASES = {
    uppercase: (text) => text.toUpperCase(),
    lowercase: (text) => text.toLowerCase(),
    capitalize: (text) => text.replace(/(^|[\s-])\p{L}/gu, (start) => start.toUpperCase()),
  };
  const PICKED = { date: "2025-12-31", time: "23:59", "datetime-local": "2025-12-31T23:59",
    month: "2025-12", week: "2025-W52", color: "#ff8800" };
  const prefix = Math.random().toString(36).slice(2);
  let last = { text: "", stamp: "" };
  let reads = 0;
  let closedFrames = [];

  const isElement = (node) => node.nodeType === 1;
  const hasWords = (node) => node.nodeType === 3 && /\S/.test(node.data);
  const hasFocus = (el) => el.getRootNode().activeElement === el;
  const styleOf = (el) => getComputedStyle(el);

  function childrenOf(el, tag) {
    if (tag === "details" && !el.open) return [...el.querySelectorAll(":scope > summary")];
    const nodes = tag === "slot" ? el.assignedNodes() : [];
    if (nodes.length) return nodes;
    for (let node = (el.shadowRoot || el).firstChild; node; node = node.nextSibling) nodes.push(node);
    return nodes;
  }

  function read(css) {
    const rows = [];
    let cut = false;
    closedFrames = [];
    const boxOf = (r, at) => [at.x + r.left * at.scale, at.y + r.top * at.scale,
      at.x + r.right * at.scale, at.y + r.bottom * at.scale];

    // The words that run on in one element, those of its inline children included.
    function inlineText(nodes, { textTransform }) {
      let text = "";
      for (const node of nodes) {
        if (node.nodeType === 3) text += CASES[textTransform]?.(node.data) ?? node.data;
        if (node.nodeType !== 1) continue;
        const style = styleOf(node);
        const { display, visibility, opacity } = style;
        const tag = node.localName;
        const runsOn = (display === "inline" || display === "contents") && tag !== "br"
          && visibility === "visible" && opacity !== "0" && !LEAVES.has(tag) && tag !== "svg";
        if (runsOn) text += inlineText(childrenOf(node, tag), style);
        else if (display !== "none") text += " ";
      }
      return text;
    }

    // A block's words may fill only a corner of it, and its children the rest.
    function textBox(node, at) {
      at.range.selectNode(node);
      const line = at.range.getClientRects()[0];
      return line ? boxOf(line, at) : null;
    }

    function isSeen(el) {
      const { width, height } = el.getBoundingClientRect();
      const style = styleOf(el);
      return width > 1 && height > 1 && style.visibility === "visible" && style.opacity !== "0";
    }

    // Each read of a style or an attribute costs, so most are made only where they can matter.
    function visit(el, outer, depth) {
      const style = styleOf(el);
      const { display, position } = style;
      const tag = el.localName;
      if (display === "none" || tag === "noscript") return;
      if (style.opacity === "0" && (tag !== "input" || el.labels?.length)) return;
      if (rows.length >= 2 * MAX_ROWS || depth > MAX_DEPTH) return void (cut = true);
      const { at } = outer;
      if (position === "fixed" && !outer.floats) {
        // No scroll view holds it, whatever the tree says.
        const free = { parent: at.root, clip: EVERYWHERE, view: at.view, floats: true };
        return void at.floating.push([el, { ...outer, ...free }]);
      }
      const within = position === "absolute" ? outer.positionedClip : outer.clip;
      const box = boxOf(el.getBoundingClientRect(), at);
      const inView = !empty(clip(box, outer.view));
      if (rows.length >= MAX_ROWS && !inView && !empty(box)) return void (cut = true);
      // A label speaks through its field, and stands for one that is styled away.
      const labelled = tag === "label" ? el.control : null;
      const subject = labelled?.localName === "input" && !isSeen(labelled) ? labelled : el;
      const what = meaning.of(subject);
      const { role, isControl } = what;
      const leaf = LEAVES.has(tag) || role === "input";
      const nodes = leaf ? [] : childrenOf(el, tag);
      const silent = outer.silent || Boolean(labelled);
      const first = silent ? null : nodes.find(hasWords);
      const branches = nodes.some(isElement);
      if (branches && style.contentVisibility === "hidden") nodes.length = 0;
      const root = tag === "html" || (tag === "body" && overflowsAsWindow(el));
      const clips = (branches || inView || empty(box)) && !root && display !== "inline"
        && display !== "contents" && style.overflow !== "visible";
      const scrollable = clips && !leaf && scrolls(el, style);
      const pointer = isControl || style.cursor === "pointer";
      const clickable = isControl
        || (!root && !labelled && ((pointer && !outer.pointer) || Boolean(el.onclick)));
      const matched = Boolean(css) && el.matches(css);
      const isFrame = tag === "iframe" || tag === "frame";
      const target = first || what.name || what.id || clickable || matched || what.modal || isFrame;
      let parent = outer.parent;
      let row = null;
      if ((target || scrollable || (role && tag !== "svg")) && style.visibility === "visible"
        && !(tag === "input" && stoodFor(el, box))) {
        const text = first ? meaning.tidy(inlineText(nodes, style)) : "";
        const byWords = first && (empty(box) ? !clips : inView && !clickable && hasBlocks(nodes));
        const words = first && (inView || byWords) ? textBox(first, at) : null;
        const rect = (byWords && words) || box;
        const secure = role === "input" && (subject.type === "password" || masked(style));
        const label = text || what.label || what.name;
        const focused = isControl || isFrame ? at.focused && hasFocus(subject) : false;
        const hidden = empty(clip(rect, within));
        row = {
          parent, tag, role: role || (text ? "text" : "element"), rect, label, id: what.id,
          description: what.name === label ? "" : what.name,
          value: secure ? "•".repeat(Array.from(what.value).length) : what.value,
          hint: what.placeholder || (clickable && !label ? what.title : ""),
          checked: what.checked, focused, hidden, clickable, matched, probe: null, closed: null,
          // In the order of `Flag` in ui/trees/dom.py.
          flags: what.disabled | (clickable << 1) | ((scrollable || isFrame) << 2) | (focused << 3)
            | (what.selected << 4) | (secure << 5) | (hidden << 6) | (matched << 7)
            | (what.modal << 8),
        };
        const shown = target && (inView || byWords) && clip(clip(rect, within), outer.view);
        if (shown && !empty(shown)) {
          const line = words && (display === "inline" || !clickable) && clip(words, shown);
          const aside = line && !empty(line) && !fits(el, display, rect, words);
          row.probe = probe(el, aside ? line : shown, at, isControl);
        }
        parent = rows.push(row) - 1;
      }
      if (!branches && !isFrame) return;
      const inner = {
        at, parent, pointer, floats: false, silent: silent && !(isControl && !labelled),
        view: scrollable ? clip(outer.view, box) : outer.view,
        clip: within, positionedClip: outer.positionedClip,
      };
      if (scrollable) inner.clip = empty(clip(box, within)) ? within : EVERYWHERE;
      else if (clips) inner.clip = clip(within, clipBox(box, style));
      if (inner.clip !== inner.positionedClip && (position !== "static" || style.transform !== "none")) {
        inner.positionedClip = inner.clip;
      }
      if (isFrame) return void (row && enter(el, style, box, row, inner, depth));
      for (const node of nodes) if (isElement(node)) visit(node, inner, depth + 1);
      if (row?.clickable) absorbOnlyLabel(row, parent);
    }

    const masked = (style) => Boolean(style.webkitTextSecurity) && style.webkitTextSecurity !== "none";
    const stoodFor = (el, box) => empty(box) && el.labels?.length > 0;
    const hasBlocks = (nodes) => nodes.some(
      (node) => node.nodeType === 1 && !/^(inline|none|contents)/.test(styleOf(node).display));
    // Whether the middle of its box is its own: that of a link over two lines may not be.
    const fits = (el, display, rect, words) => (display === "inline"
      ? el.getClientRects().length === 1 : (rect[0] + rect[2]) / 2 < words[2]);
    const overflowsAsWindow = (body) => styleOf(body.parentElement).overflow === "visible";
    const clipBox = (box, style) => box.map((edge, side) => (
      (side % 2 ? style.overflowY : style.overflowX) === "visible" ? EVERYWHERE[side] : edge));
    const scrolls = (el, { overflowX, overflowY }) => (
      (/auto|scroll/.test(overflowY) && el.scrollHeight > el.clientHeight + 1)
      || (/auto|scroll/.test(overflowX) && el.scrollWidth > el.clientWidth + 1));

    // <button><span>Pay</span></button> is one thing.
    function absorbOnlyLabel(row, index) {
      const only = rows.length === index + 2 ? rows[index + 1] : null;
      if (!only || only.clickable || only.id || only.matched || only.hidden || row.description) return;
      if (row.label && row.label !== only.label) return;
      row.label = only.label;
      rows.pop();
    }

    function enter(frame, style, box, row, inner, depth) {
      const scale = frame.offsetWidth ? (box[2] - box[0]) / frame.offsetWidth : inner.at.scale;
      const x = box[0] + (frame.clientLeft + parseFloat(style.paddingLeft)) * scale;
      const y = box[1] + (frame.clientTop + parseFloat(style.paddingTop)) * scale;
      const doc = frame.contentDocument;
      if (doc) {
        const at = { x, y, scale, frame, outer: inner.at, focused: row.focused };
        walk(doc, at, inner.parent, clip(inner.view, box), depth);
      } else if (!row.hidden) {
        row.closed = [closedFrames.push(frame) - 1, x, y, scale];
      }
    }

    function walk(doc, place, root, view, depth) {
      const at = { ...place, root, view, floating: [], range: doc.createRange() };
      const top = { at, parent: root, view, clip: EVERYWHERE, positionedClip: EVERYWHERE };
      if (doc.documentElement) visit(doc.documentElement, top, depth + 1);
      for (const [el, around] of at.floating) visit(el, around, depth + 1);
    }

    const v = window.visualViewport;
    const zoomed = v && v.scale !== 1;
    const viewport = zoomed ? [v.offsetLeft, v.offsetTop, v.width, v.height]
      : [v?.offsetLeft || 0, v?.offsetTop || 0, innerWidth, innerHeight];
    const [left, top, width, height] = viewport;
    walk(document, { x: 0, y: 0, scale: 1, focused: true }, -1,
      [left, top, left + width, top + height], 0);
    return { title: document.title.slice(0, 200), viewport, cut, rows: rows.map(packed) };
  }

  const rounded = (numbers) => numbers.map((n) => Math.round(n * 10) / 10 || 0);
  const packed = (row) => [
    row.parent, row.tag, row.role, rounded(row.rect), row.flags,
    row.label.slice(0, MAX_TEXT), row.id, row.value.slice(0, 10 * MAX_TEXT), row.hint,
    row.description.slice(0, MAX_TEXT), row.checked,
    Array.isArray(row.probe) ? rounded(row.probe) : row.probe, row.closed,
  ];

  function focusedElement(root = document) {
    const el = root.activeElement;
    const inner = el?.shadowRoot || el?.contentDocument;
    return (inner && focusedElement(inner)) || el;
  }

  function announce(el) {
    for (const type of ["input", "change"]) el.dispatchEvent(new Event(type, { bubbles: true }));
    return true;
  }

  function pickValue(el, value) {
    if (el.readOnly) return null;
    const trial = Object.assign(document.createElement("input"), { type: el.type, value });
    if (trial.value !== value.toLowerCase() && trial.value !== value) return PICKED[el.type];
    // Past React's own setter, which would take the change for one that it had made.
    Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set.call(el, value);
    return announce(el);
  }

  // A document takes no touch until it has been drawn. One out of view may never be.
  const drawn = () => new Promise((done) => {
    setTimeout(done, document.hidden ? 0 : FIRST_PAINT_MS);
    requestAnimationFrame(() => requestAnimationFrame(done));
  });

  function latest(stamp, css) {
    // As text, which an inspector carries far faster than the same as objects.
    const text = JSON.stringify(read(css)).replace(
      /\\\\|\\ud[89a-f][0-9a-f]{2}/g, (found) => (found.length > 2 ? "\ufffd" : found));
    if (text !== last.text) last = { text, stamp: `${prefix}.${++reads}` };
    return last.stamp === stamp ? null : last;
  }

  return {
    // Null if nothing has changed since the read that `stamp` names.
    tree(stamp, css) {
      try {
        if (css) document.createDocumentFragment().querySelector(css);
      } catch {
        return { invalid: true };
      }
      return reads ? latest(stamp, css) : drawn().then(() => latest(stamp, css));
    },

    closedFrame: (index) => closedFrames[index],

    // Typing into a field with a picker picks. Null for any other field, else true or what it takes.
    choose(label) {
      const el = focusedElement();
      if (el?.localName === "input" && PICKED[el.type]) return pickValue(el, label);
      if (el?.localName !== "select") return null;
      const options = Array.from(el.options).filter((option) => !option.matches(":disabled"));
      const wanted = options.find((option) => option.label === label);
      if (!wanted) return options.slice(0, 20).map((option) => option.label.slice(0, 60));
      wanted.selected = true;
      return announce(el);
    },
  };
}
