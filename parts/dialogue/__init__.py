"""What is said to a model, and how code and inputs are read from its reply."""
