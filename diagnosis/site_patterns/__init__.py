"""Patterns compiled from a site's YAML."""
