// The supervision tree, and the calls that are running.

function table(heads, rows) {
  return h("table", h("tr", heads.map((head) => h("th", head))), rows.map((cells) => h("tr", cells.map((cell) => h("td", cell)))));
}

function actorRows(actors) {
  const above = []; // a device's id may hold a slash, so the depth is not that of the path
  return actors.map(({ path, state, mailbox = 0, restarts = 0, turn, waiting, lastFailure, ...rest }) => {
    while (above.length && !path.startsWith(`${above.at(-1)}/`)) above.pop();
    const name = above.length ? path.slice(above.at(-1).length + 1) : path;
    const cell = h(above.length ? "span.actor.child" : "span.actor", { title: path, style: { "--depth": above.length } }, name);
    above.push(path);
    const notes = [lastFailure, ...Object.entries(rest).map(([key, value]) => `${key}: ${asText(value)}`)];
    return [
      cell, pill(state), mailbox, [turn && pill("busy", turn), waiting > 0 && ` ${waiting} waiting`],
      restarts ? pill("warned", restarts) : 0, h("span.soft", notes.filter(Boolean).join(" · ")),
    ];
  });
}

function actorsView() {
  const [tiles, tree, calls] = [h(".tiles"), h(".card.tree"), h(".card.calls")];
  const node = h("section", tiles, h(".tables", tree, calls));
  poll(node, 700, async () => {
    const status = await ask("actors");
    const sum = (key) => status.actors.reduce((total, actor) => total + (actor[key] ?? 0), 0);
    const figures = {
      Actors: status.actors.length, "Calls running": status.callCount, "Waiting for a turn": sum("waiting"),
      Restarts: sum("restarts"), "Child processes": status.processes.running, Orphans: status.orphans.length,
    };
    refill(tiles, figures, () => Object.entries(figures).map(([name, value]) => h(".card", h("span.soft", name), h("b", value))));
    refill(tree, status.actors, () => table(["Actor", "State", "Mailbox", "Turn", "Restarts", "Notes"], actorRows(status.actors)));
    refill(calls, status.calls, () => (status.calls.length
      ? table(["Call", "Device", "For"], status.calls.map((call) => [`${call.tool} (${call.callId})`, call.udid, duration(call.ageMs)]))
      : h("p.soft", "No call is running.")));
  });
  return node;
}
