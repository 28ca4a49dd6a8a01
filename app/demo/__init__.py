"""A simulated Tanzu estate on loopback."""
