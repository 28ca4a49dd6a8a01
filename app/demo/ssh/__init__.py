"""Simulated nodes: their state (node), their programs (programs, crictl), and SSH servers for them (server)."""
