"""The other servers that Tiltyard is measured beside, and the native client that they need."""
