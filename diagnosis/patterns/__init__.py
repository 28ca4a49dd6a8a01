"""One module per stall pattern."""
