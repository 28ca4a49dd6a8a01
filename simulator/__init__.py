"""Simulated management and workload clusters on loopback, for the demo, tests and benchmarks."""
