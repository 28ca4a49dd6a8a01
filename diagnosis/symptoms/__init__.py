"""Readings of a snapshot that several patterns share, so that look-alikes are told apart in one place."""
