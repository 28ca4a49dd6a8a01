"""Lists and watches one API server."""
