"""What a pattern is given, and what becomes of its findings."""
