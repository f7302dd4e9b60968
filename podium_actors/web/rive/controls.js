// What can be read and written on one instance. A control's `target` has `value`, or `fire()`.
// Targets point into the runtime's memory, so none is kept from one frame to the next.
(() => {
  const INPUT_TYPES = { 56: "number", 58: "trigger", 59: "boolean" };
  const VALUED = ["number", "string", "boolean", "color", "enum"];
  const MAX_DEPTH = 8;
  const MAX_PROPERTIES = 2000;

  const each = (count, get) => Array.from({ length: count }, (_, i) => get(i));
  const typeOf = ({ type }) => (type === "enumType" ? "enum" : type);

  function inputs(rive) {
    const machines = [...rive.playingStateMachineNames, ...rive.pausedStateMachineNames];
    return machines.flatMap((stateMachine) =>
      (rive.stateMachineInputs(stateMachine) || []).map((target) => ({
        kind: "input",
        type: INPUT_TYPES[target.type],
        name: target.name,
        stateMachine,
        origin: [rive.activeArtboard, stateMachine, target.name],
        target,
      })),
    );
  }

  function property(model, declared, name) {
    const type = typeOf(declared);
    const control = { kind: "property", type, name, origin: [model.viewModelName, declared.name] };
    if (![...VALUED, "trigger", "list"].includes(type)) return control;
    const found = model[type](declared.name);
    if (!found) return { ...control, type: "unreachable" };
    if (type === "list") return { ...control, length: found.length };
    return { ...control, target: type === "trigger" ? { fire: () => found.trigger() } : found };
  }

  // Breadth first and bounded, because view models may hold one another.
  function properties(rive) {
    const found = [];
    const models = rive.viewModelInstance ? [[rive.viewModelInstance, []]] : [];
    for (const [model, way] of models) {
      for (const declared of model.properties) {
        if (found.length === MAX_PROPERTIES) return found;
        const path = [...way, declared.name];
        found.push(property(model, declared, path.join("/")));
        const deeper = declared.type === "viewModel" && path.length < MAX_DEPTH;
        const inner = deeper && !declared.name.includes("/") && model.viewModel(declared.name);
        if (inner) models.push([inner, path]);
      }
    }
    return found;
  }

  // `a/b`, or `list/0/b` for an item of a list.
  function propertyAt(rive, path) {
    const steps = path.split("/");
    let model = rive.viewModelInstance;
    while (model) {
      const step = steps.shift();
      const declared = model.properties.find(({ name }) => name === step);
      if (!declared) break;
      if (!steps.length) return property(model, declared, path);
      if (declared.type === "viewModel") model = model.viewModel(step);
      else if (declared.type !== "list" || !/^\d{1,9}$/.test(steps[0])) break;
      else {
        const [list, index] = [model.list(step), Number(steps.shift())];
        model = index < list.length && list.instanceAt(index);
      }
    }
    return null;
  }

  function textRun(name, run, origin) {
    const target = {
      get value() {
        return run.text;
      },
      set value(text) {
        run.text = text;
      },
    };
    return run && { kind: "textRun", type: "textRun", name, origin, target };
  }

  const runsOf = (board) =>
    each(board.textValueRunCount?.() || 0, (i) => board.textValueRunByIndex(i));

  function textRuns(rive) {
    const named = runsOf(rive.artboard).filter((run) => run.name);
    return named.map((run) => textRun(run.name, run, [rive.activeArtboard, run.name]));
  }

  function nested(rive, way, leaf, kind) {
    const name = `${way}/${leaf}`;
    if (kind === "textRun") return textRun(name, rive.artboard.textByPath(leaf, way));
    const input = rive.artboard.inputByPath(leaf, way);
    const type = input && INPUT_TYPES[input.type];
    const cast = { number: "asNumber", trigger: "asTrigger", boolean: "asBool" }[type];
    return input && { kind, type, name, target: input[cast]() };
  }

  // In the order in which a name is looked up.
  function named(rive, name) {
    const cut = name.lastIndexOf("/");
    const within = (kind) => cut > 0 && nested(rive, name.slice(0, cut), name.slice(cut + 1), kind);
    return [
      ...inputs(rive).filter((input) => input.name === name),
      propertyAt(rive, name),
      textRun(name, rive.artboard.textRun(name)),
      within("input"),
      within("textRun"),
    ].filter(Boolean);
  }

  function valueOf({ type, target, length }) {
    if (!target || type === "trigger") return length;
    const { value } = target;
    if (type === "color") {
      const argb = (value >>> 0).toString(16).padStart(8, "0");
      return `#${argb.slice(2)}${argb.slice(0, 2)}`;
    }
    if (type !== "number") return value;
    if (!Number.isFinite(value)) return String(value);
    // The shortest spelling of the runtime's 32-bit number: 0.1, not 0.10000000149.
    const spellings = each(9, (digits) => Number(value.toPrecision(digits + 1)));
    return Number.isInteger(value) ? value : spellings.find((n) => Math.fround(n) === value);
  }

  // Everything in the file, as rows of kind, type and path.
  function contents({ file, runtime }) {
    const rows = [];
    for (let b = 0; b < file.artboardCount(); b++) {
      const board = file.artboardByIndex(b);
      const add = (kind, ...path) => rows.push([kind, kind, board.name, ...path]);
      add("artboard");
      each(board.animationCount(), (i) => add("animation", board.animationByIndex(i).name));
      each(board.eventCount?.() || 0, (i) => add("event", board.eventByIndex(i).name));
      runsOf(board).forEach((run) => add("textRun", run.name));
      for (const machine of each(board.stateMachineCount(), (i) => board.stateMachineByIndex(i))) {
        if (machine.name === "Auto Generated State Machine") continue; // the runtime's own
        add("stateMachine", machine.name);
        const copy = new runtime.StateMachineInstance(machine, board);
        for (const input of each(copy.inputCount(), (i) => copy.input(i))) {
          rows.push(["input", INPUT_TYPES[input.type], board.name, machine.name, input.name]);
        }
        copy.delete();
      }
      board.delete();
    }
    for (const model of each(file.viewModelCount?.() || 0, (i) => file.viewModelByIndex(i))) {
      rows.push(["viewModel", "viewModel", model.name]);
      model.getProperties().forEach((p) => rows.push(["property", typeOf(p), model.name, p.name]));
    }
    return rows;
  }

  const all = (rive) => [...inputs(rive), ...properties(rive), ...textRuns(rive)];
  return { all, properties, named, nested, valueOf, contents };
})();
