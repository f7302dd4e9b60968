"""Chrome or Chromium as a device."""
