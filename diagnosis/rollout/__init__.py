"""What Cluster API is doing. It knows no pattern."""
