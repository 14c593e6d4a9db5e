"""What stands on the five top-level files. Each command is the module or folder of its name.

`experiments` is shared by `compare`, `report` and `rate`, and `pool` by `grade` and `compare`.
`bundle` packs threehats into one file, and `launcher` starts an installed one.
"""
