"""What runs against a `Page`: the DOM, its network, canvases and Rive."""
