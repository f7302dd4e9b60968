"""Inside the app: pages, canvases, games, React Native and linked apps."""
