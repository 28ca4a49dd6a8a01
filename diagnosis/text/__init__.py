"""Safe text, and its formats."""
