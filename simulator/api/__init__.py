"""A small Kubernetes API server, as much of one as the collectors and the fixes use."""
