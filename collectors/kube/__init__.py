"""The read-only client of a Kubernetes API."""
