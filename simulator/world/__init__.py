"""What is true of a simulated cluster, and the controllers that move it. No I/O."""
