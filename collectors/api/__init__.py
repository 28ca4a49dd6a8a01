"""Everything that reads a Kubernetes API."""
