"""Fixes as data: what each would change, at what risk, and what counts as its cure."""
