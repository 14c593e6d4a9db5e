"""The command line's options, its progress and its closing summary."""
