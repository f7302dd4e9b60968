// A .riv file's report. It is shown in a frame that may run nothing.

function riveView() {
  const result = h("");
  async function report(file) {
    if (!file) return;
    fill(result, h("p.soft", "Reading…"));
    try {
      const srcdoc = await (await request(`rive?name=${encodeURIComponent(file.name)}`, file)).text();
      fill(result, h("iframe", { sandbox: "", srcdoc, title: "Rive report" }));
    } catch (error) {
      if (error.status === 401) askForToken();
      else fill(result, notice(`${file.name}: ${error.message}`));
    }
  }
  const chooser = h("input", { type: "file", accept: ".riv", onchange: () => { report(chooser.files[0]); chooser.value = ""; } });
  const zone = h("label.drop", h("h2", "Drop a .riv file here"),
    h("p.soft", "or click to choose one, for its inventory and advice on testing it. It is not kept."), chooser);
  const dragging = (over) => (event) => {
    event.preventDefault();
    zone.classList.toggle("over", over);
    if (event.type === "drop") report(event.dataTransfer.files[0]);
  };
  return h("section", { ondragover: dragging(true), ondragleave: dragging(false), ondrop: dragging(false) }, zone, result);
}
