"""What a run leaves: the result record, its folder, the exported files and the pages."""
