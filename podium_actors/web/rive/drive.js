// `window.__podiumRive`: reads and drives an instance by name. A refusal is a value, not a throw.
({ all, pick, frame, until, refusal }, controls) => {
  const WATCHED_FIRST_MS = 300;
  const LOOP_MS = 5000;
  const TAKES = {
    fire: ["trigger"],
    set: ["boolean", "number", "enum", "color"],
    setText: ["string", "textRun"],
    flip: ["boolean"],
    add: ["number"],
  };
  const { valueOf } = controls;
  const fileIds = new WeakMap();

  const shown = (control) => {
    const { kind, type, name, stateMachine, origin, target } = control;
    const values = type === "enum" ? target.values : undefined;
    return { kind, type, name, stateMachine, origin, value: valueOf(control), values };
  };
  const twoFrames = () => frame().then(frame);
  const isRunning = (rive) => rive.isPlaying && !document.hidden;

  function fileOf(rive) {
    const bytes = rive.riveFile?.buffer || rive.buffer;
    return bytes?.byteLength ? bytes : null; // an ArrayBuffer, or a view of one
  }

  function resolve(rive, { action, name, stateMachine, kind }) {
    if (!rive.artboard) throw refusal("notLoaded");
    const found = controls
      .named(rive, name)
      .filter((c) => (!stateMachine || c.stateMachine === stateMachine) && (!kind || c.kind === kind));
    if (!found.length) throw refusal("unknownName");
    const fitting = found.filter((control) => TAKES[action].includes(control.type));
    if (!fitting.length) throw refusal("wrongAction", { type: found[0].type });
    const machines = [...new Set(fitting.map((control) => control.stateMachine).filter(Boolean))];
    if (machines.length > 1) throw refusal("whichMachine", { machines });
    return fitting[0];
  }

  // The value as the runtime takes it.
  function wanted({ type, target }, { action, value }) {
    if (action === "flip") return !target.value;
    if (action === "add") return Math.fround(target.value + (value ?? 1));
    if (type === "color" && typeof value === "string" && /^#([\da-f]{2}){3,4}$/i.test(value)) {
      return parseInt((value.slice(7) || "ff") + value.slice(1, 7), 16) | 0;
    }
    if (type === "enum" && target.values.includes(value)) return value;
    if (typeof value === (type === "textRun" ? "string" : type)) {
      return type === "number" ? Math.fround(value) : value;
    }
    throw refusal("wrongValue", { type, values: type === "enum" ? target.values : undefined });
  }

  const snapshot = (rive) => new Map(controls.properties(rive).map((p) => [p.name, valueOf(p)]));

  async function listening(log, work) {
    const heard = (log.heard = []);
    log.drives++;
    try {
      return { ...(await work(heard)), events: heard.slice(0, 500).map(({ entry }) => entry) };
    } finally {
      if (log.heard === heard) log.heard = null; // else a later step has begun
    }
  }

  const expected = (heard, step) => heard.find(({ entry }) => entry.name === step.expectEvent);

  // Notes each change of a view-model value that had been still.
  function watcher(rive, still, moves) {
    return () => {
      const now = still.size ? snapshot(rive) : still;
      for (const [path, value] of still) {
        if (now.get(path) === value) continue;
        still.set(path, now.get(path));
        moves.push({ via: "viewModel", effect: path });
      }
    };
  }

  async function fire({ rive, log }, step) {
    const { kind, type, stateMachine } = resolve(rive, step);
    // What was already on its way, or moves by itself, is not this trigger's effect.
    const earlier = snapshot(rive);
    await twoFrames();
    if (!step.expectEvent) await until(() => performance.now() - log.since > WATCHED_FIRST_MS, 1000);
    const still = new Map([...snapshot(rive)].filter(([path, value]) => earlier.get(path) === value));
    return listening(log, async (heard) => {
      const moves = [];
      const look = watcher(rive, still, moves);
      const sign = ({ entry }) => ({ via: entry.type, effect: entry.name });
      const signs = () => {
        if (step.expectEvent) return heard.filter(({ entry }) => entry.name === step.expectEvent).map(sign);
        look();
        return [...heard.filter(({ noise }) => !noise).map(sign), ...moves];
      };
      resolve(rive, step).target.fire();
      rive.wake?.();
      // An event is reported a frame after its state.
      await twoFrames().then(frame);
      const atOnce = signs()[0];
      const seen = atOnce || (await until(() => signs()[0], step.timeoutMs));
      const done = { kind, type, stateMachine };
      if (seen && !atOnce && !step.expectEvent) {
        // A trigger lasts one frame. What comes later may be a loop's, and then it comes again.
        const same = ({ via, effect }) => via === seen.via && effect === seen.effect;
        const again = () => (look(), [...heard.map(sign), ...moves].filter(same).length > 1);
        if (await until(again, LOOP_MS)) return { ...done, verified: false, recurs: true };
      }
      return { ...done, verified: Boolean(seen), ...seen };
    });
  }

  function write({ rive, log }, step) {
    const control = resolve(rive, step);
    const { kind, type, stateMachine } = control;
    const [previous, raw] = [valueOf(control), wanted(control, step)];
    const value = valueOf({ type, target: { value: raw } });
    return listening(log, async (heard) => {
      control.target.value = raw;
      rive.wake?.();
      // Only after a frame does it show whether a binding or an animation overrides the value.
      await twoFrames();
      let readBack;
      try {
        readBack = valueOf(resolve(rive, step));
      } catch (_) {
        // The write led the page to remove the control.
      }
      const held = readBack === value;
      const done = { kind, type, stateMachine, previous, value, readBack };
      if (!step.expectEvent) return { ...done, verified: held, via: held ? "readBack" : undefined };
      const sign = await until(() => expected(heard, step), step.timeoutMs);
      return { ...done, verified: Boolean(sign), via: sign?.entry.type, effect: sign?.entry.name };
    });
  }

  const onInstance = (work) => async (wantedInstance, ...rest) => {
    try {
      return await work(await pick(wantedInstance ?? null), ...rest);
    } catch (error) {
      if (error?.refused) return error;
      throw error;
    }
  };

  return (window.__podiumRive = {
    instances: () => all().map(([key]) => key),
    describe: onInstance(({ rive, instance, instances }) => {
      const file = fileOf(rive);
      if (file && !fileIds.has(file)) fileIds.set(file, `${Date.now()}-${Math.random()}`);
      return {
        instance,
        instances,
        artboard: rive.activeArtboard,
        playing: rive.playingStateMachineNames,
        running: isRunning(rive),
        bound: Boolean(rive.viewModelInstance),
        controls: controls.all(rive).map(shown),
        contents: controls.contents(rive),
        fileId: file ? fileIds.get(file) : null,
        fileSize: file ? file.byteLength : 0,
      };
    }),
    bytes: onInstance(({ rive }, from, length) => {
      const file = fileOf(rive);
      const whole = new Uint8Array(file.buffer || file, file.byteOffset || 0, file.byteLength);
      const part = whole.subarray(from, from + length);
      let text = "";
      for (let at = 0; at < part.length; at += 8192) {
        text += String.fromCharCode.apply(null, part.subarray(at, at + 8192));
      }
      return { base64: btoa(text) };
    }),
    nested: onInstance(({ rive }, places) => ({
      controls: places.map((place) => controls.nested(rive, ...place)).map((c) => c && shown(c)),
    })),
    drive: onInstance(async (picked, step) => ({
      ...(await (step.action === "fire" ? fire : write)(picked, step)),
      running: isRunning(picked.rive),
    })),
    settle: onInstance(async ({ rive, log }, quietMs, limitMs) => {
      const moves = [];
      const look = watcher(rive, snapshot(rive), moves);
      let moved = performance.now();
      const quiet = () => {
        look();
        if (moves.splice(0).length) moved = performance.now();
        return performance.now() - Math.max(log.latest, moved) > quietMs;
      };
      return { quiet: await until(quiet, limitMs) };
    }),
    drain: onInstance(({ log }) => {
      const { entries: events, dropped } = log;
      Object.assign(log, { entries: [], dropped: 0 });
      return { events, dropped };
    }),
  });
};
