"""Work in a real project: a folder and its tests in, a patch out.

    snapshot -> trials (baseline) -> locate -> excerpts -> the model -> edits -> splice -> trials -> patch

`job.Job` joins these steps for the loop in agents.py. The project itself is only read, until `patch.apply`.
"""
