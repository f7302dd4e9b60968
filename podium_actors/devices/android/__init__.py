"""Android phones and emulators, through the adb server."""
