"""Fixes as data: what each would change, at what risk, and what shows that it worked."""
