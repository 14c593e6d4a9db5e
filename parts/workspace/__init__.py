"""Work in a real project: a folder and its tests in, a patch out. `trial` joins the steps for the loop in agents.py.

1. Read: `snapshot` copies the project, without what `ignore` leaves out, and `suite` runs its tests.
2. Look: `locate` ranks the places of an `outline`; `focus` chooses among them, and `excerpts` quotes them.
3. Edit: `blocks` finds the code in a reply, `edits` gives each piece to its file, and `splice` puts it in.
   That stands on `source`, `placeholders`, `pairing`, `fitting`, `placing`, `imports` and `removals`.
4. Hand over: `new_tests` keeps the tester's file, `handover` tells the result, and `patch` makes and applies the patch.

The project itself is only read, until `patch.apply`.
"""
