"""What was seen, cut into snapshots."""
