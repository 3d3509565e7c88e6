"""The built-in probes, and how a probe is found."""
