"""Dumps, logs and folders of them, as people really save them."""
