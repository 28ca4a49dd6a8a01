"""A simulated cluster as the Kubernetes objects that real controllers would have written."""
