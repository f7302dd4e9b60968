// The stored traces, newest first, beside the one that is open.

async function exportTrace(id) {
  const href = URL.createObjectURL(await (await request(`trace.html?id=${encodeURIComponent(id)}`)).blob());
  h("a", { href, download: `${id}.html` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

function tracesView(wanted) {
  const [runs, stage] = [h(".card.runs"), h("")];
  const node = h("section.traces", runs, stage);
  const complain = (error) => fill(stage, notice(error.message));
  let open = null;
  poll(node, 2000, async () => {
    const { traces } = await ask("traces");
    const id = open ?? wanted ?? traces[0]?.id;
    refill(runs, [traces, id], () => traces.map((run) =>
      h(run.id === id ? "a.run.chosen" : "a.run", { href: `#traces/${encodeURIComponent(run.id)}`, title: run.status, data: { status: run.status } },
        h(".clip", h("i.dot"), h("b", run.flows.join(", "))),
        h("p.soft", `${run.tool} · ${plural(run.devices, "device")}`),
        h("p.soft", `${new Date(run.startedAt).toLocaleTimeString()} · ${duration(run.durationMs)}`))));
    if (!id) fill(stage, empty("No trace yet", "run_steps, run_flow, run_matrix and run_scenario each leave one."));
    if (!id || open) return;
    open = id;
    const button = h("button.action", { onclick: () => exportTrace(id).catch(complain) }, "Export HTML");
    await ask(`trace?id=${encodeURIComponent(id)}`).then((trace) => fill(stage, traceViewer(trace, button))).catch(complain);
  });
  return node;
}
