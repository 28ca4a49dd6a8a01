"""One model of an upgrade, whichever API version or file it was read from."""
