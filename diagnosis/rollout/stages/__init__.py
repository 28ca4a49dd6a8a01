"""Judges each stage of a Machine's arrival and departure. `diagnosis.ladder` puts them together."""
