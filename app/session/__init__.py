"""Keeps the diagnoses of a management cluster current."""
