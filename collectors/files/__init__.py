"""Opens a saved file safely."""
