// A caller's script, with the same meaning and the same JSON in every engine.
(() => {
  let maxChars;
  const AsyncFunction = (async () => {}).constructor;
  const globally = (source) => (0, eval)(source);

  function compiled(body) {
    try {
      return new AsyncFunction(body);
    } catch {
      return null;
    }
  }

  function parsesAsScript(source) {
    try {
      globally(`throw 0;${source}`);
    } catch (thrown) {
      return thrown === 0;
    }
  }

  // As a console would take it: `{a: 1}` is an object, and `await` and `return` work.
  function start(source) {
    const expression = () => compiled(`return (${source.replace(/[\s;]+$/, "")}\n)`);
    let run = /^\s*\{/.test(source) && expression();
    if (!run && /\b(await|return)\b/.test(source)) {
      // `await (x)` parses as a call too.
      if (/^\s*await\b/.test(source) || !parsesAsScript(source)) run = expression() || compiled(source);
    }
    return run ? run() : globally(source);
  }

  function plain(_, value) {
    if (typeof value === "bigint" || value instanceof Error) return String(value);
    if (typeof value === "number" && !Number.isFinite(value)) return String(value);
    if (typeof value === "string") return value.toWellFormed?.() ?? value;
    if (value instanceof Map || value instanceof Set) return Array.from(value);
    return value instanceof Element ? value.cloneNode().outerHTML : value;
  }

  function settled(value) {
    try {
      const json = JSON.stringify(value, plain) ?? "null";
      if (json.length > maxChars) return { unfit: `it is longer than ${maxChars} characters` };
      return { json };
    } catch (error) {
      return { unfit: String(error) };
    }
  }

  function threw(error) {
    const isData = typeof error === "object" && error && !(error instanceof Error);
    return { thrown: ((isData && settled(error).json) || String(error)).slice(0, 2000) };
  }

  return {
    // One text, which an inspector carries faster than an object, and in WebKit with a trip less.
    run(source, onlyIfShown, limit) {
      maxChars = limit;
      const answer = (outcome) => JSON.stringify({ url: location.href.slice(0, 2000), ...outcome });
      if (onlyIfShown && document.hidden) return answer({ skipped: "hidden" });
      try {
        globally("0");
      } catch {
        return answer({ skipped: "policy" });
      }
      try {
        const value = start(source);
        if (typeof value?.then !== "function") return answer(settled(value));
        return Promise.resolve(value).then(settled, threw).then(answer);
      } catch (error) {
        return answer(threw(error));
      }
    },
  };
})()
