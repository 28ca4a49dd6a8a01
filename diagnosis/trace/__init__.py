"""Who waits for whom, from a Cluster down to the deepest object or controller that is not ready."""
