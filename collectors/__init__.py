"""Read-only I/O that turns clusters, nodes and saved files into the one model."""
