// What a flow's scripts see. Its value is the function that answers one request.
((evaluate) => {
  "use strict";
  const { parse, stringify } = JSON;
  const { isArray } = Array;
  const { entries, fromEntries } = Object;
  const show = (value) =>
    (typeof value === "object" && value !== null ? stringify(value) : String(value)).toWellFormed();
  const told = (error) => {
    try { return String(error).toWellFormed(); } catch { return "[object Object]"; }
  };
  // A copy as plain data, without what lies deeper than the server takes.
  const plain = (value, depth) => {
    if (typeof value === "string") return value.toWellFormed();
    if (typeof value !== "object" || value === null) return value;
    if (depth === 0) return null;
    if (isArray(value)) return value.map((part) => plain(part, depth - 1));
    return fromEntries(entries(value).map(([k, part]) => [k.toWellFormed(), plain(part, depth - 1)]));
  };
  let logged = [];
  const log = (...parts) => {
    logged.push(parts.map(show).join(" ").slice(0, 500).toWellFormed());
    if (logged.length > 100) logged.shift();
  };
  const absent = (name) =>
    new Proxy({}, { get() { throw new Error(`${name} exists only in the Maestro program`); } });
  const percent = (share) => `${Math.ceil(share * 100)}%`;
  const output = {};
  const maestro = {};
  const provided = {
    output,
    maestro,
    console: { log, info: log, warn: log, error: log, debug: log },
    json: (text) => parse(text),
    relativePoint: (x, y) => `${percent(x)},${percent(y)}`,
    http: absent("http"),
    faker: absent("faker"),
  };
  Object.assign(globalThis, provided);
  // Flows test for a variable that was not passed with `NAME || "default"`.
  Object.setPrototypeOf(globalThis, new Proxy(Object.prototype, { has: () => true }));
  const permanent = new Set(Object.getOwnPropertyNames(globalThis));

  return (request) => {
    const { script, env, facts, depth } = parse(request);
    // Only `output` lasts from one script to the next.
    for (const name of Object.keys(globalThis)) if (!permanent.has(name)) delete globalThis[name];
    for (const name in env) if (!permanent.has(name)) globalThis[name] = env[name];
    Object.assign(maestro, facts);
    logged = [];
    const reply = {};
    try {
      const value = evaluate(script);
      try { reply.value = show(value); } catch { reply.value = "[object Object]"; }
    } catch (error) {
      const line = /<input>:(\d+)/.exec(error?.stack ?? "")?.[1];
      const said = error === null ? "InternalError: out of memory" : told(error);
      const placed = line && script.includes("\n") && !said.startsWith("InternalError");
      reply.error = placed ? `${said} (line ${line})` : said;
    }
    reply.logged = logged;
    try {
      const named = fromEntries(entries(output).filter(([, value]) => typeof value !== "function"));
      return stringify({ ...reply, output: plain(parse(stringify(named)), depth) });
    } catch {
      return stringify(reply); // a cycle, which later scripts can still use
    }
  };
})(function () { "use strict"; return eval(arguments[0]); });
