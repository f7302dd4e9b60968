// Flutter paints pixels only, and lays elements with ARIA roles over them for screen readers.
({ libraries, boxOf, isSolid, middle, INERT, CONTROL, pause, contentBox }) => {
  const FLUTTER_WAIT_MS = 2000;
  const FLUTTER_CONTROLS = /^(button|link|tab|menuitem\w*|checkbox|radio|switch|textbox|slider)$/;

  // Older engines keep everything in the glass pane's shadow.
  function flutterElements({ document: page }, selector) {
    const shadows = [...page.querySelectorAll("flt-glass-pane")].map((pane) => pane.shadowRoot);
    return [page, ...shadows].flatMap((root) => [...(root?.querySelectorAll(selector) ?? [])]);
  }

  libraries.push({
    framework: "flutter",
    roots: (win) => flutterElements(win, "flt-semantics-host"),

    // The layer is off until a screen reader clicks the very middle of a placeholder.
    async lure(win) {
      const [placeholder] = flutterElements(win, "flt-semantics-placeholder");
      if (!placeholder) return [];
      const rect = placeholder.getBoundingClientRect();
      const { x, y } = middle(boxOf(rect));
      // The engine compares the click's offset with a place in the window.
      const click = { bubbles: true, clientX: rect.left + x, clientY: rect.top + y };
      placeholder.dispatchEvent(new win.MouseEvent("click", click));
      const until = performance.now() + FLUTTER_WAIT_MS;
      while (!flutterElements(win, "flt-semantics").length && performance.now() < until)
        await pause(30);
      return flutterElements(win, "flt-semantics-host");
    },

    open(host) {
      if (host.localName !== "flt-semantics-host" || !host.firstElementChild) return null;
      const element = host.parentElement ?? host.getRootNode().host;
      const origin = contentBox(element).box;
      const isNode = (each) =>
        each.id.startsWith("flt-semantic-node") || each.localName === "flt-semantics";
      const nodesIn = (parent) =>
        [...parent.children].flatMap((c) => (isNode(c) ? [c] : nodesIn(c)));
      const textIn = (parent) =>
        [...parent.childNodes]
          .map((child) =>
            child.localName ? (isNode(child) ? "" : textIn(child)) : child.textContent,
          )
          .join("");
      return {
        key: host,
        element,
        size: [origin[2] - origin[0], origin[3] - origin[1]],
        top: nodesIn(host),
        children: nodesIn,
        describe(node) {
          const field = node.querySelector(":scope > input, :scope > textarea");
          const implied = field
            ? field.type === "range"
              ? "slider"
              : "textbox"
            : node.href && "link";
          const role = node.getAttribute("role") || implied || "";
          return {
            name: node.getAttribute("flt-semantics-identifier"),
            type: role || "node",
            text: (field ?? node).getAttribute("aria-label") ?? (field ? "" : textIn(node).trim()),
            role,
            hidden: node.style.visibility === "hidden" && !nodesIn(node).length,
            disabled: node.getAttribute("aria-disabled") === "true" || field?.disabled,
            input:
              node.hasAttribute("flt-tappable") || FLUTTER_CONTROLS.test(role) ? CONTROL : INERT,
          };
        },
        box(node) {
          const box = boxOf(node.getBoundingClientRect()).map((edge, i) => edge - origin[i % 2]);
          return isSolid(box) ? box : null;
        },
        hit({ clientX, clientY }) {
          let node = host.getRootNode().elementFromPoint(clientX, clientY);
          while (node && !isNode(node)) node = node.parentElement;
          return node;
        },
      };
    },
  });
};
