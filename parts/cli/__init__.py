"""The command line's side of a solve.

`options` parses, `casting` chooses the models, and `projects` adds what --project needs.
`watcher` shows the progress and `summary` the end. `signals` makes a kill end like Ctrl-C.
"""
