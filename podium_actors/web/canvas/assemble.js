// Each part is a function of what the parts before it have returned.
(declared, ...parts) => {
  const kit = { declared, libraries: [] };
  for (const part of parts) Object.assign(kit, part(kit));
  return { ask: (name, request) => kit.requests[name](request).then(JSON.stringify) };
};
