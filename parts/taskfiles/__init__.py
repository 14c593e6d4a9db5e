"""What tasks.py stands on: the text of a task file, a description, an exercise or a benchmark in; a task out."""
