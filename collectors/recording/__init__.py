"""Recordings: their format, the recorder, and playing them back."""
