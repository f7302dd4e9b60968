// What a classic script declares with `let` or `const` is no property of `window`.
() =>
  [
    () => app,
    () => game,
    () => stage,
    () => canvas,
    () => scene,
    () => camera,
    () => renderer,
    () => engine,
  ].map((read) => {
    try {
      return read();
    } catch {
      return undefined;
    }
  });
