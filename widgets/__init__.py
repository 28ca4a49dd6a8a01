"""Draws the model. No I/O."""
