"""What a run leaves.

- The result: `record` has its type, reader and writer, and `story` fills it in.
- The folder: `folders` claims it and `runs` saves into it, with `exports`, `exported_suites` and `scene` for the tests.
- For people: `wording` and `changes` have the sentences, and `run_page` and `project_page` lay them out with `pages`.
- For programs: `junit` and `sheets`.
"""
