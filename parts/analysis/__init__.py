"""What metrics.py stands on: reading Python without running it."""
