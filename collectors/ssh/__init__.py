"""Reads nodes over SSH. `pool.NodePool` is the way in, and loads asyncssh only when it first dials."""
