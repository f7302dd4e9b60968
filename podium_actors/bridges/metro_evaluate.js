// ES5, because Hermes gets this text as it is. It answers with JSON text: {value}, {thrown} or
// {pending}. React Native's Promise is a polyfill that a debugger cannot await, so the outcome
// of a promise waits in a global until a call with no source collects it.
(function (ticket, source, limit) {
  var MAX_DEPTH = 50;
  var root = (0, eval)("this");

  function plain(value, ancestors) {
    var kind = typeof value;
    if (kind === "bigint" || kind === "symbol") return String(value);
    if (kind === "function") return "[Function]";
    if (kind === "number" && !isFinite(value)) return String(value);
    if (value === null || kind !== "object") return value;
    if (ancestors.indexOf(value) >= 0) return "[Circular]";
    if (ancestors.length >= MAX_DEPTH) return "[Too deep]";
    if (--budget < 0) throw new RangeError("it has too many parts");
    var below = ancestors.concat([value]);
    if (typeof value.toJSON === "function") return plain(value.toJSON(), below);
    if (value instanceof Error) return { name: value.name, message: value.message };
    if (value instanceof Map || value instanceof Set) value = Array.from(value);
    var copy = Array.isArray(value) ? [] : Object.create(null);
    Object.keys(value).forEach(function (key) {
      try {
        copy[key] = plain(value[key], below);
      } catch (error) {
        if (budget < 0) throw error;
        copy[key] = "[Threw]";
      }
    });
    return copy;
  }

  var budget = limit / 20;

  function gave(value) {
    try {
      var text = JSON.stringify({ value: plain(value, []) });
      if (text.length > limit) throw new RangeError("it has " + text.length + " characters");
      return text;
    } catch (error) {
      return JSON.stringify({ unfit: String(error.message) });
    }
  }

  function threw(error) {
    var isData = error !== null && typeof error === "object" && !(error instanceof Error);
    return JSON.stringify({ thrown: (isData ? gave(error) : String(error)).slice(0, 2000) });
  }

  var outcomes = root.__podiumOutcomes;
  if (source === null) {
    if (!outcomes || !(ticket in outcomes)) return '{"gone":true}';
    var outcome = outcomes[ticket];
    if (outcome) delete outcomes[ticket];
    return outcome || '{"pending":true}';
  }
  try {
    var result = (0, eval)(source);
    if (!result || typeof result.then !== "function") return gave(result);
    if (!outcomes) {
      Object.defineProperty(root, "__podiumOutcomes", { value: (outcomes = {}) });
    }
    Object.keys(outcomes).slice(0, -63).forEach(function (old) { delete outcomes[old]; });
    outcomes[ticket] = null;
    result.then(
      function (value) { if (ticket in outcomes) outcomes[ticket] = gave(value); },
      function (error) { if (ticket in outcomes) outcomes[ticket] = threw(error); }
    );
    // The polyfill runs its callbacks only once something wakes the app's JavaScript.
    if (typeof setTimeout === "function") setTimeout(function () {}, 0);
    return '{"pending":true}';
  } catch (error) {
    return threw(error);
  }
})
