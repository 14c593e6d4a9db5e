"""What tasks.py stands on: a task file, a description, an exercise or a benchmark in; its `sections` out.

- A .py task: `taskfile` parts the `stubs` from the `hidden` checks, by their `flow`, and refuses `vacuous` ones.
- Examples: `doctests` in a docstring, and `prose` in a description.
- Tests in files of their own: `testfiles` reads one, `suites` gathers them, and `exercises` reads a whole folder.
- Published sets: `benchmarks`, and `completions` for the samples that continue their prompts.
"""
