"""What stands on the five top-level files: grading, experiments, reports and user stories."""
