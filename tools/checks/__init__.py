"""What tools/lint runs."""
