// Rive's own runtime under Node: `names FILE…` lists what it finds, `time FILE` times its loading.
// The first argument is the folder of @rive-app/canvas-advanced. Nothing is fetched.
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const [folder, command, ...paths] = process.argv.slice(2);
globalThis.window = globalThis;
globalThis.document = { createElement: () => ({ getContext: () => null }) };
globalThis.Image = globalThis.DOMMatrix = globalThis.Path2D = class {};
const print = console.log;
console.log = console.error;

const began = performance.now();
const { default: start } = await import(pathToFileURL(`${folder}/canvas_advanced.mjs`));
const rive = await start({ wasmBinary: readFileSync(`${folder}/rive.wasm`) });
const claimAll = new rive.CustomFileAssetLoader({ loadContents: () => true });
const load = (path) => rive.load(new Uint8Array(readFileSync(path)), claimAll, false);
const each = (count, get) => Array.from({ length: count }, (_, i) => get(i));
const INPUTS = { 56: "number", 58: "trigger", 59: "boolean" };

function names(file) {
  const found = [];
  for (const board of each(file.artboardCount(), (i) => file.artboardByIndex(i))) {
    const add = (kind, ...path) => found.push([kind, kind, board.name, ...path]);
    add("artboard");
    each(board.animationCount(), (i) => add("animation", board.animationByIndex(i).name));
    each(board.eventCount(), (i) => add("event", board.eventByIndex(i).name));
    each(board.textValueRunCount(), (i) => add("textRun", board.textValueRunByIndex(i).name));
    for (const machine of each(board.stateMachineCount(), (i) => board.stateMachineByIndex(i))) {
      add("stateMachine", machine.name);
      const playing = new rive.StateMachineInstance(machine, board);
      for (const input of each(playing.inputCount(), (i) => playing.input(i))) {
        found.push(["input", INPUTS[input.type], board.name, machine.name, input.name]);
      }
    }
  }
  for (const model of each(file.viewModelCount(), (i) => file.viewModelByIndex(i))) {
    found.push(["viewModel", "viewModel", model.name]);
    for (const { name, type } of model.getProperties()) {
      found.push(["property", type === "enumType" ? "enum" : type, model.name, name]);
    }
  }
  return found;
}

if (command === "names") {
  const files = {};
  for (const path of paths) files[path] = names(await load(path));
  print(JSON.stringify(files));
} else {
  const loads = [];
  let coldMs;
  for (let i = 0; i < 60; i++) {
    const at = performance.now();
    const file = await load(paths[0]);
    loads.push(performance.now() - at);
    coldMs ??= performance.now() - began;
    file.unref();
  }
  print(JSON.stringify({ coldMs, loads }));
}
