// Stands in for a React Native app: V8 behind the device's side of Metro's inspector protocol.
// Each line on stdin is a script as a JSON string, and is answered with its value.
const inspector = require("node:inspector");
const readline = require("node:readline");
const WebSocket = require("ws");

const { port, device, name, app, multiple, network, pages } = JSON.parse(process.argv[2]);
const query = new URLSearchParams({ device, name, app });
const socket = new WebSocket(`ws://127.0.0.1:${port}/inspector/device?${query}`, {
  perMessageDeflate: false,
});
const send = (event, payload) => socket.send(JSON.stringify({ event, payload }));
const sessions = new Map();

globalThis.console = inspector.console;
globalThis.commands = [];
globalThis.debuggers = () => sessions.size;
globalThis.deaf = false;

// As React Native's: a plain object, whose callbacks run from a timer.
globalThis.Polyfill = function (start) {
  this._state = 0;
  this._waiting = [];
  const settle = (state) => (value) => {
    Object.assign(this, { _state: state, _value: value });
    this._waiting.forEach((callbacks) => this.then(...callbacks));
  };
  start(settle(1), settle(2));
};
Polyfill.prototype.then = function (...callbacks) {
  if (this._state) setTimeout(callbacks[this._state - 1], 0, this._value);
  else this._waiting.push(callbacks);
};

// V8's console is too slow for a flood, so these are sent as it would send them.
globalThis.logLines = (from, to) => {
  const frame = { functionName: "render", scriptId: "7", lineNumber: 81234, columnNumber: 9 };
  const callFrames = Array(3).fill({ ...frame, url: `http://127.0.0.1:${port}/index.bundle` });
  for (let n = from; n < to; n++) {
    const args = [{ type: "string", value: `line ${n}` }];
    const params = { type: "log", args, timestamp: Date.now(), stackTrace: { callFrames } };
    for (const session of sessions.values()) {
      session.emit("inspectorNotification", { method: "Runtime.consoleAPICalled", params });
    }
  }
};

globalThis.flood = (perSecond) => {
  const began = Date.now();
  globalThis.flooded = 0;
  globalThis.flooding = setInterval(() => {
    logLines(flooded, (flooded = Math.floor(((Date.now() - began) * perSecond) / 1000)));
  }, 2);
};

function listed(page) {
  const capabilities = {
    nativePageReloads: true,
    nativeSourceCodeFetching: true,
    supportsMultipleDebuggers: multiple,
  };
  return { ...page, title: `${app} (${name})`, app, capabilities };
}

socket.on("open", () => send("getPages", pages.map(listed)));
socket.on("message", (data) => {
  const { event, payload = {} } = JSON.parse(data);
  const { pageId, sessionId } = payload;
  const wrap = (message) =>
    send("wrappedEvent", { pageId, sessionId, wrappedEvent: JSON.stringify(message) });
  if (event === "getPages") {
    send(event, pages.map(listed));
  } else if (event === "connect") {
    const session = new inspector.Session();
    session.connect();
    session.on("inspectorNotification", wrap);
    sessions.set(sessionId, session);
  } else if (event === "disconnect") {
    sessions.get(sessionId)?.disconnect();
    sessions.delete(sessionId);
  } else if (event === "wrappedEvent" && !deaf) {
    const { id, method, params = {} } = JSON.parse(payload.wrappedEvent);
    commands.push(`${pageId} ${method}`);
    delete params.awaitPromise; // Hermes cannot await the polyfill
    if (method === "Network.enable" && network !== true) return wrap({ id, error: network });
    sessions.get(sessionId).post(method, params, (error, result) => {
      wrap(error ? { id, error: { code: -32000, message: error.message } } : { id, result });
    });
  }
});

readline
  .createInterface({ input: process.stdin })
  .on("line", async (line) => {
    const value = await (0, eval)(JSON.parse(line));
    process.stdout.write(`${JSON.stringify(value ?? null)}\n`);
  })
  .on("close", () => process.exit());
