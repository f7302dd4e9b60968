// Finds the page's Rive instances, and keeps what each has reported since it was first found.
(() => {
  const BUFFERED = 500;
  const LOAD_MS = 5000;
  const NOISE_MS = 3000;
  const logs = new WeakMap();

  const refusal = (why, about) => ({ refused: why, ...about });
  const isRive = (value) => {
    try {
      return typeof value.stateMachineInputs === "function" && !value.destroyed;
    } catch (_) {
      return false; // null, or the window of another origin
    }
  };

  // A hidden page gets no frames.
  const frame = () =>
    new Promise((done) => {
      requestAnimationFrame(done);
      setTimeout(done, 100);
    });

  async function until(condition, ms) {
    const end = performance.now() + ms;
    while (!condition() && performance.now() < end) await frame();
    return condition();
  }

  function published() {
    const given = window.__RIVE_INSTANCES__;
    let entries;
    if (!given) {
      const globals = Object.entries(Object.getOwnPropertyDescriptors(window));
      entries = globals.map(([key, { value }]) => [key, value]);
    } else if (isRive(given)) entries = [[0, given]];
    else if (given instanceof Map) entries = [...given].map(([key, rive]) => [String(key), rive]);
    else if (given[Symbol.iterator]) entries = [...Array.from(given).entries()];
    else entries = Object.entries(given);
    const found = entries.filter(([, rive]) => isRive(rive));
    // One instance under two globals is still one.
    return given ? found : found.filter(([, a], i) => found.findIndex(([, b]) => a === b) === i);
  }

  class Log {
    constructor() {
      this.since = performance.now();
      this.entries = [];
      this.dropped = 0;
      this.heard = null; // a list, while a step waits for its effect
      this.unprompted = new Map();
      this.drives = 0;
      this.latest = this.since;
      this.onEvent = ({ data }) => {
        const properties = { ...data.properties, ...(data.url ? { url: data.url } : {}) };
        this.add(data.name, "event", Object.keys(properties).length ? { properties } : {});
      };
      this.onState = ({ data }) => data.forEach((name) => this.add(name, "state"));
    }

    // What keeps coming by itself proves nothing about a trigger.
    add(name, type, extra) {
      const entry = { name, type, ...extra, ts: Date.now() };
      const key = `${type} ${name}`;
      const met = this.unprompted.get(key);
      const { before = -Infinity, last = -Infinity, period = 0, drives } = met || {};
      const now = (this.latest = performance.now());
      const noise = now - before < NOISE_MS || now - last < period * 2.5;
      if (noise || !this.heard) {
        // Twice with nothing driven in between is a loop, however slow.
        const looped = drives === this.drives ? Math.max(now - last, period) : noise ? period : 0;
        this.unprompted.set(key, { before: last, last: now, period: looped, drives: this.drives });
      }
      if (this.heard) this.heard.push({ entry, noise });
      if (this.entries.push(entry) > BUFFERED) {
        this.entries.shift();
        this.dropped++;
      }
    }
  }

  // Subscribes anew each time, since a page may remove every listener.
  function follow(rive) {
    if (!logs.has(rive)) logs.set(rive, new Log());
    const log = logs.get(rive);
    for (const [type, listener] of [["riveevent", log.onEvent], ["statechange", log.onState]]) {
      rive.off(type, listener);
      rive.on(type, listener);
    }
    return log;
  }

  function all() {
    const found = published();
    found.forEach(([, rive]) => follow(rive));
    return found;
  }

  async function pick(wanted) {
    const found = all();
    const instances = found.map(([key]) => key);
    if (!found.length) throw refusal("noInstance");
    const listed = found.map(([instance, rive]) => ({ instance, artboard: rive.activeArtboard }));
    if (wanted === null && found.length > 1) throw refusal("whichInstance", { listed });
    const indexed = typeof wanted === "number" && typeof instances[0] !== "number";
    const named = found.find(([key]) => wanted === null || String(key) === String(wanted));
    const [instance, rive] = named || (indexed && found[wanted]) || [];
    if (!rive) throw refusal("unknownInstance", { listed });
    if (!(await until(() => rive.loaded && rive.artboard, LOAD_MS))) throw refusal("notLoaded");
    return { rive, instance, instances, log: logs.get(rive) };
  }

  return { all, pick, frame, until, refusal };
})();
