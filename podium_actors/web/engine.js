// A game's own bridge takes a command as JSON text, and answers with an object or its text.
({
  present: () => typeof window.__podiumEngine === "function",
  async send(command) {
    const answer = await window.__podiumEngine(command);
    return typeof answer === "string" ? answer : JSON.stringify(answer ?? null);
  },
});
