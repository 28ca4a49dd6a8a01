"""Simulated nodes: their state, their programs, and SSH servers for them."""
