// What one element of a page is to a person: its role, name, value and state.
(() => {
  const roles = {
    button: "button", menuitem: "button", tab: "button", option: "button", treeitem: "button",
    slider: "button", combobox: "button", link: "link", checkbox: "checkbox",
    menuitemcheckbox: "checkbox", switch: "switch", radio: "radio", menuitemradio: "radio",
    textbox: "input", searchbox: "input", img: "image", listitem: "cell", row: "cell",
  };
  const tags = {
    button: "button", summary: "button", select: "input", textarea: "input", img: "image",
    svg: "image", canvas: "image", video: "image", li: "cell", tr: "cell",
  };
  const inputs = {
    button: "button", submit: "button", reset: "button", image: "button", file: "button",
    color: "button", range: "button", checkbox: "checkbox", radio: "radio",
  };
  const controls = new Set(["button", "link", "input", "checkbox", "switch", "radio"]);
  const captions = { submit: "Submit", reset: "Reset", button: "" };
  const known = (table, key) => (Object.prototype.hasOwnProperty.call(table, key) ? table[key] : "");
  // Through the prototype, since a form's fields shadow its own properties by name.
  const attribute = (el, name) => Element.prototype.getAttribute.call(el, name) || "";
  const tidy = (text) => text.replace(/\s+/g, " ").trim();

  function roleOf(el, tag) {
    const aria = known(roles, attribute(el, "role"));
    if (tag === "input") return aria === "switch" ? aria : known(inputs, el.type) || "input";
    if (tag === "textarea" || tag === "select") return "input";
    if (el.isContentEditable === true && !el.parentElement?.isContentEditable) return "input";
    return aria || (tag === "a" && el.hasAttribute("href") ? "link" : known(tags, tag));
  }

  // A label's words, without those of a field inside it.
  function wordsOf(node) {
    if (node.nodeType === 3) return node.data;
    if (node.nodeType !== 1 || node.matches("select,textarea,script,style,[hidden]")) return "";
    return Array.from(node.childNodes, wordsOf).join("");
  }

  function nameOf(el, tag) {
    const by = attribute(el, "aria-labelledby");
    const sources = by ? by.split(/\s+/).map((id) => el.getRootNode().getElementById(id)) : [];
    const join = (nodes) => tidy(Array.from(nodes).filter(Boolean).map(wordsOf).join(" "));
    const caption = tag === "input" && el.type in captions ? el.value || captions[el.type] : "";
    return tidy(caption || join(sources) || attribute(el, "aria-label") || attribute(el, "alt"));
  }

  function valueOf(el, tag, role) {
    if (tag === "select") return Array.from(el.selectedOptions, (o) => o.label).join(", ");
    if (tag === "progress" || tag === "meter" || el.type === "range") return String(el.value);
    if (role !== "input") return attribute(el, "aria-valuetext") || attribute(el, "aria-valuenow");
    return tag === "input" || tag === "textarea" ? el.value : el.innerText.replace(/\n$/, "");
  }

  function checkedOf(el, tag, role) {
    if (role !== "checkbox" && role !== "radio" && role !== "switch") return null;
    return tag === "input" ? el.checked : attribute(el, "aria-checked") === "true";
  }

  return {
    attribute, tidy, roleOf, nameOf, valueOf, checkedOf,
    isControl: (role) => controls.has(role),
    labelOf: (el) => tidy(Array.from(el.labels || [], wordsOf).join(" ")),
    idOf: (el) => attribute(el, "data-testid") || attribute(el, "id"),
    isDisabled: (el) => el.matches(":disabled") || attribute(el, "aria-disabled") === "true",
    isSelected: (el) => el.matches(
      "[aria-selected=true],[aria-pressed=true],[aria-current]:not([aria-current=false])"),
  };
})()
