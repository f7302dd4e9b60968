// Real Metro with React Native's inspector proxy, on loopback. Prints its port.
const net = require("node:net");
const Metro = require("metro");
const { getDefaultConfig, mergeConfig } = require("metro-config");
const { createDevMiddleware } = require("@react-native/dev-middleware");

process.stdin.on("end", () => process.exit()).resume();

const probe = net.createServer().listen(0, "127.0.0.1", () => {
  const { port } = probe.address();
  probe.close(() => serve(port));
});

async function serve(port) {
  const { middleware, websocketEndpoints } = createDevMiddleware({
    serverBaseUrl: `http://127.0.0.1:${port}`,
    // The default launcher installs a desktop debugger.
    unstable_toolLauncher: {
      launchDebuggerAppWindow: async () => {},
      launchDebuggerShell: async () => {},
      prepareDebuggerShell: async () => ({ code: "not_implemented" }),
    },
  });
  const config = mergeConfig(await getDefaultConfig(process.cwd()), {
    cacheStores: [],
    maxWorkers: 1,
    reporter: { update() {} },
    resolver: { useWatchman: false },
    server: { port },
  });
  await Metro.runServer(config, {
    host: "127.0.0.1",
    unstable_extraMiddleware: [middleware],
    websocketEndpoints,
    watch: false,
    onReady: () => console.log(port),
  });
}
