"""Scans the bytes of a log."""
