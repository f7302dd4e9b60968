const VIEWS = new Map([["devices", wallView], ["actors", actorsView], ["traces", tracesView], ["rive", riveView]]);

function route() {
  const [asked, detail] = location.hash.slice(1).split("/");
  const name = VIEWS.has(asked) ? asked : "devices";
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  fill(document.querySelector("main"), VIEWS.get(name)(detail && decodeURIComponent(detail)));
}

addEventListener("hashchange", route);
route();
