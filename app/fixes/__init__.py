"""The gate that every fix passes, and the only client that can change a cluster."""
