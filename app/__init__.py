"""Commands, screens and wiring."""
