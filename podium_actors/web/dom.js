// The rendered page as rows in tree order, through shadow roots and the frames that it may read.
(meaning, { clip, empty, probe }) => {
  const MAX_ROWS = 5000;
  const MAX_DEPTH = 400;
  const MAX_TEXT = 2000;
  const EVERYWHERE = [-1e9, -1e9, 1e9, 1e9];
  const LEAVES = new Set(["input", "select", "textarea", "img", "video", "progress", "meter"]);
  const FLAGS = ["disabled", "clickable", "scrollable", "focused", "selected", "secure", "hidden",
    "matched", "modal"];
  const prefix = Math.random().toString(36).slice(2);
  let last = { text: "", stamp: "" };
  let reads = 0;
  let closedFrames = [];

  function childrenOf(el, tag) {
    if (el.shadowRoot) return el.shadowRoot.childNodes;
    if (tag === "details" && !el.open) return el.querySelectorAll(":scope > summary");
    const assigned = tag === "slot" ? el.assignedNodes() : [];
    return assigned.length ? assigned : el.childNodes;
  }

  function read(css) {
    const rows = [];
    let cut = false;
    closedFrames = [];
    const styleOf = (el) => el.ownerDocument.defaultView.getComputedStyle(el);
    const boxOf = (r, at) => [at.x + r.left * at.scale, at.y + r.top * at.scale,
      at.x + r.right * at.scale, at.y + r.bottom * at.scale];

    // The words that run on in one element, those of its inline children included.
    function inlineText(nodes) {
      let text = "";
      for (const node of nodes) {
        if (node.nodeType === 3) text += node.data;
        if (node.nodeType !== 1) continue;
        const { display, visibility, opacity } = styleOf(node);
        const tag = node.localName;
        const runsOn = (display === "inline" || display === "contents") && tag !== "br"
          && visibility === "visible" && opacity !== "0" && !LEAVES.has(tag) && tag !== "svg";
        if (runsOn) text += inlineText(childrenOf(node, tag));
        else if (display !== "none") text += " ";
      }
      return text;
    }

    // A block's words may fill only a corner of it, and its children the rest.
    function textBox(el, nodes, at) {
      const range = el.ownerDocument.createRange();
      const texts = nodes.filter((node) => node.nodeType === 3 && node.data.trim());
      range.selectNode(texts[0]);
      const [first] = range.getClientRects();
      return first ? boxOf(first, at) : null;
    }

    function isSeen(el) {
      const { width, height } = el.getBoundingClientRect();
      const style = styleOf(el);
      return width > 1 && height > 1 && style.visibility === "visible" && style.opacity !== "0";
    }

    function visit(el, outer, depth) {
      const style = styleOf(el);
      const tag = el.localName;
      if (style.display === "none" || tag === "noscript") return;
      if (style.opacity === "0" && (tag !== "input" || el.labels?.length)) return;
      if (rows.length >= MAX_ROWS || depth > MAX_DEPTH) return void (cut = true);
      let around = outer;
      if (style.position === "fixed" && !outer.floats) {
        // No scroll view holds it, whatever the tree says.
        const free = { parent: outer.at.root, clip: outer.at.clip, view: outer.at.view };
        return void outer.at.floating.push([el, { ...outer, ...free, floats: true }]);
      }
      if (style.position === "absolute") around = { ...outer, clip: outer.positionedClip };
      const { at } = around;
      const box = boxOf(el.getBoundingClientRect(), at);
      // A label speaks through its field, and stands for one that is styled away.
      const labelled = tag === "label" ? el.control : null;
      const standsIn = labelled && !isSeen(labelled) && labelled.localName === "input";
      const subject = standsIn ? labelled : el;
      const role = meaning.roleOf(subject, standsIn ? "input" : tag);
      const isControl = meaning.isControl(role);
      const leaf = LEAVES.has(tag) || role === "input";
      const nodes = leaf || style.contentVisibility === "hidden" ? [] : [...childrenOf(el, tag)];
      const silent = around.silent || Boolean(labelled);
      const speaks = !silent && nodes.some((node) => node.nodeType === 3 && node.data.trim());
      const text = speaks ? meaning.tidy(inlineText(nodes)) : "";
      const name = meaning.nameOf(subject, tag);
      const id = meaning.idOf(subject);
      const root = tag === "html" || (tag === "body" && overflowsAsWindow(el));
      const clips = !root && style.display !== "inline" && style.display !== "contents"
        && (style.overflowX !== "visible" || style.overflowY !== "visible");
      const scrollable = clips && !leaf && scrolls(el, style);
      const pointer = style.cursor === "pointer";
      const clickable = isControl || (!root && !labelled
        && ((pointer && !around.pointer) || Boolean(el.onclick) || el.hasAttribute("onclick")));
      const matched = Boolean(css) && el.matches(css);
      const isFrame = tag === "iframe" || tag === "frame";
      const modal = isModal(el, tag);
      const inner = { ...around, floats: false, silent: silent && !(isControl && !labelled),
        pointer: pointer || isControl };
      const worthARow = (text || name || id || role || clickable || scrollable || matched || modal
        || isFrame) && !(tag === "svg" && !(name || id || clickable || matched));
      let row = null;
      if (worthARow && style.visibility === "visible" && !(tag === "input" && stoodFor(el, box))) {
        const words = text && textBox(el, nodes, at);
        const byWords = empty(box) ? !clips : !clickable && hasBlocks(nodes);
        const rect = words && byWords ? words : box;
        const secure = subject.type === "password" || (leaf && masked(style));
        const value = meaning.valueOf(subject, standsIn ? "input" : tag, role);
        const label = text || (isControl ? meaning.labelOf(subject) : "") || name;
        row = {
          parent: around.parent, tag, role: role || (text ? "text" : "element"), rect, label, id,
          description: name !== label ? name : "",
          value: secure ? "•".repeat(Array.from(value).length) : value,
          hint: meaning.attribute(el, "placeholder") || (label ? "" : titleOf(el, clickable)),
          checked: meaning.checkedOf(subject, standsIn ? "input" : tag, role),
          disabled: meaning.isDisabled(subject), selected: meaning.isSelected(el),
          focused: around.at.focused && el.getRootNode().activeElement === subject,
          hidden: empty(clip(rect, around.clip)), clickable, scrollable, secure, matched, modal,
        };
        const shown = clip(clip(rect, around.clip), around.view);
        if (!empty(shown)) {
          const line = words && (style.display === "inline" || !clickable) && clip(words, shown);
          row.probe = probe(el, line && !empty(line) && !fits(el, style, rect, words) ? line : shown,
            at, isControl);
        }
        inner.parent = rows.push(row) - 1;
      }
      if (scrollable) inner.view = clip(around.view, box);
      else if (clips) inner.clip = clip(around.clip, clipBox(box, style));
      if (scrollable) inner.clip = empty(clip(box, around.clip)) ? around.clip : EVERYWHERE;
      if (style.position !== "static" || style.transform !== "none") inner.positionedClip = inner.clip;
      if (isFrame) return void (row && enter(el, style, box, row, inner, depth));
      for (const node of nodes) if (node.nodeType === 1) visit(node, inner, depth + 1);
      if (row?.clickable) absorbOnlyLabel(row, inner.parent);
    }

    const masked = (style) => Boolean(style.webkitTextSecurity) && style.webkitTextSecurity !== "none";
    const titleOf = (el, clickable) => (clickable ? meaning.attribute(el, "title") : "");
    const stoodFor = (el, box) => empty(box) && el.labels?.length > 0;
    const hasBlocks = (nodes) => nodes.some(
      (node) => node.nodeType === 1 && !/^(inline|none|contents)/.test(styleOf(node).display));
    // Whether the middle of its box is its own: that of a link over two lines may not be.
    const fits = (el, style, rect, words) => (style.display === "inline"
      ? el.getClientRects().length === 1 : (rect[0] + rect[2]) / 2 < words[2]);
    const overflowsAsWindow = (body) => styleOf(body.parentElement).overflow === "visible";
    const clipBox = (box, style) => box.map((edge, side) => (
      (side % 2 ? style.overflowY : style.overflowX) === "visible" ? EVERYWHERE[side] : edge));
    const scrolls = (el, { overflowX, overflowY }) => (
      (/auto|scroll/.test(overflowY) && el.scrollHeight > el.clientHeight + 1)
      || (/auto|scroll/.test(overflowX) && el.scrollWidth > el.clientWidth + 1));

    function isModal(el, tag) {
      if (meaning.attribute(el, "aria-modal") === "true") return true;
      try {
        return tag === "dialog" && el.matches(":modal");
      } catch {
        return true; // an older engine, which lacks the selector
      }
    }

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
      row.scrollable = true;
      if (doc) {
        const at = { x, y, scale, frame, outer: inner.at, focused: row.focused };
        walk(doc, at, inner.parent, clip(inner.view, box), depth);
      } else if (!row.hidden) {
        row.closed = [closedFrames.push(frame) - 1, x, y, scale];
      }
    }

    function walk(doc, place, root, view, depth) {
      const at = { ...place, root, view, clip: EVERYWHERE, floating: [] };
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
    row.parent, row.tag, row.role, rounded(row.rect),
    FLAGS.reduce((flags, name, bit) => flags | (row[name] ? 1 << bit : 0), 0),
    row.label.slice(0, MAX_TEXT), row.id, row.value.slice(0, 10 * MAX_TEXT), row.hint,
    row.description.slice(0, MAX_TEXT), row.checked,
    Array.isArray(row.probe) ? rounded(row.probe) : row.probe ?? null, row.closed ?? null,
  ];

  function focusedElement(root = document) {
    const el = root.activeElement;
    const inner = el?.shadowRoot || el?.contentDocument;
    return (inner && focusedElement(inner)) || el;
  }

  return {
    // Null if nothing has changed since the read that `stamp` names.
    tree(stamp, css) {
      try {
        if (css) document.createDocumentFragment().querySelector(css);
      } catch {
        return { invalid: true };
      }
      // As text, which an inspector carries far faster than the same as objects.
      const text = JSON.stringify(read(css)).replace(
        /\\\\|\\ud[89a-f][0-9a-f]{2}/g, (found) => (found.length > 2 ? "\ufffd" : found));
      if (text !== last.text) last = { text, stamp: `${prefix}.${++reads}` };
      return last.stamp === stamp ? null : last;
    },

    closedFrame: (index) => closedFrames[index],

    // Typing into a <select> picks the option of that label. Null for any other field.
    choose(label) {
      const el = focusedElement();
      if (el?.localName !== "select") return null;
      const options = Array.from(el.options).filter((option) => !option.matches(":disabled"));
      const wanted = options.find((option) => option.label === label);
      if (!wanted) return options.slice(0, 20).map((option) => option.label.slice(0, 60));
      wanted.selected = true;
      for (const type of ["input", "change"]) el.dispatchEvent(new Event(type, { bubbles: true }));
      return true;
    },
  };
}
