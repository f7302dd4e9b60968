"""A stand-in Android phone, and the adb server and emulator around it."""
