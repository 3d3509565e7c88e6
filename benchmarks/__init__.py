"""Measurements against the fake cloud. docs/performance.md has the method and the figures."""
