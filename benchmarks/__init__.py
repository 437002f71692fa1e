"""Measures erpl beside ERPL against the simulator. `make bench` runs it; docs/performance.md has the method."""
