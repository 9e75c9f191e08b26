"""The `tiltyard` command: settings and wiring."""
