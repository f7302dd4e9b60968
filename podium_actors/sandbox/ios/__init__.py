"""Stand-in simulators and iPhones, and the Mac programs that reach them."""
