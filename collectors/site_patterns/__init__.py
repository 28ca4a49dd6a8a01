"""Loads a site's pattern files."""
