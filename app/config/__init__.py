"""Flags and the TOML file, as Settings."""
