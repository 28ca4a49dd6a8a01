"""Watches real clusters."""
