"""What the five top-level files stand on. Nothing in here imports them."""
