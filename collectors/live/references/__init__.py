"""Reads the objects that a trace leads to, beyond the kinds that are watched."""
