// Plays one scene of the served file at a time. Every address is this server's.
rive.RuntimeLoader.setWasmUrl(new URL("rive.wasm", location.href).href);
rive.RuntimeLoader.setWasmFallbackUrl?.(null);
const file = fetch("file.riv").then((response) => response.arrayBuffer());

// Resolves to null, or to the reason why it cannot be played.
window.play = async ({ artboard, stateMachine, viewModel }) => {
  const buffer = await file;
  window.__RIVE_INSTANCES__?.forEach((earlier) => earlier.cleanup());
  return new Promise((done) => {
    const instance = new rive.Rive({
      buffer,
      canvas: document.querySelector("canvas"),
      artboard,
      stateMachines: stateMachine ?? undefined,
      autoplay: true,
      autoBind: !viewModel,
      enableRiveAssetCDN: false,
      automaticallyHandleEvents: false,
      onLoad() {
        const model = viewModel && instance.viewModelByName(viewModel);
        if (model) instance.bindViewModelInstance(model.defaultInstance() || model.instance());
        done(null);
      },
      onLoadError: ({ data }) => done(String(data)),
    });
    window.__RIVE_INSTANCES__ = [instance];
  });
};
