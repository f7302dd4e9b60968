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
  const { getAttribute, getAttributeNames } = Element.prototype;
  const tidy = (text) => text.replace(/\s+/g, " ").trim();

  // Without a prototype, whose names are not attributes.
  function attributesOf(el) {
    const found = Object.create(null);
    for (const name of getAttributeNames.call(el)) {
      if (name !== "class" && name !== "style") found[name] = getAttribute.call(el, name);
    }
    return found;
  }

  function roleOf(el, tag, has) {
    const aria = has.role ? known(roles, has.role) : "";
    if (tag === "input") return aria === "switch" ? aria : known(inputs, el.type) || "input";
    if (tag === "textarea" || tag === "select") return "input";
    if ("contenteditable" in has && el.isContentEditable) return "input";
    return aria || (tag === "a" && "href" in has ? "link" : known(tags, tag));
  }

  // A label's words, without those of a field inside it.
  function wordsOf(node) {
    if (node.nodeType === 3) return node.data;
    if (node.nodeType !== 1 || node.matches("select,textarea,script,style,[hidden]")) return "";
    return Array.from(node.childNodes, wordsOf).join("");
  }

  const wordsOfAll = (nodes) => tidy(Array.from(nodes).filter(Boolean).map(wordsOf).join(" "));

  function nameOf(el, tag, has) {
    const by = has["aria-labelledby"];
    const caption = tag === "input" && el.type in captions ? el.value || captions[el.type] : "";
    const name = caption
      || (by && wordsOfAll(by.split(/\s+/).map((id) => el.getRootNode().getElementById(id))))
      || has["aria-label"] || has.alt;
    return name ? tidy(name) : "";
  }

  function valueOf(el, tag, role, has) {
    if (tag === "select") return Array.from(el.selectedOptions, (o) => o.label).join(", ");
    if (tag === "progress" || tag === "meter" || has.type === "range") return String(el.value ?? "");
    if (role !== "input") return has["aria-valuetext"] || has["aria-valuenow"] || "";
    return tag === "input" || tag === "textarea" ? el.value : (el.innerText || "").replace(/\n$/, "");
  }

  function checkedOf(el, tag, role, has) {
    if (role !== "checkbox" && role !== "radio" && role !== "switch") return null;
    return tag === "input" ? el.checked : has["aria-checked"] === "true";
  }

  function isModal(el) {
    try {
      return el.matches(":modal");
    } catch {
      return true; // an older engine, which lacks the selector
    }
  }

  function of(el) {
    const tag = el.localName;
    const has = attributesOf(el);
    const role = roleOf(el, tag, has);
    const isControl = controls.has(role);
    // Finding an element's labels searches the whole document.
    const labelable = tag === "input" || tag === "select" || tag === "textarea"
      || (tag === "button" && has.id);
    return {
      role, isControl,
      name: nameOf(el, tag, has),
      label: labelable ? wordsOfAll(el.labels || []) : "",
      value: valueOf(el, tag, role, has),
      checked: checkedOf(el, tag, role, has),
      id: has["data-testid"] || has.id || "",
      placeholder: has.placeholder || "",
      title: has.title || "",
      disabled: has["aria-disabled"] === "true" || (isControl && el.matches(":disabled")),
      selected: has["aria-selected"] === "true" || has["aria-pressed"] === "true"
        || Boolean(has["aria-current"] && has["aria-current"] !== "false"),
      modal: has["aria-modal"] === "true" || (tag === "dialog" && isModal(el)),
    };
  }

  return { tidy, of };
})()
