"""`run_intent`: steps by meaning, and forms by schema."""
