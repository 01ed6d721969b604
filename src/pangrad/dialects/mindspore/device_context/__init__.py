"""Settings of each kind of device."""
