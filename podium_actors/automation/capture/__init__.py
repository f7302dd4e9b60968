"""Recording a journey with its traffic, asserting on it, and compiling it."""
