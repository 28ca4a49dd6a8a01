"""What would stall an upgrade started now. Each risk is a finding with the id of the stall it would cause."""
