"""The machinery under sandbox.py. A server forks the confined processes of each job, and keeps their limits:

    apart       server ----> checker  <-- calls and plain data -->  candidate
    together    server ----> checker, with the code inside it

- Outside: `checks` has the types, `ways` chooses the way, `jobs` builds and sends a job, and `statuses` names failures.
  `launch` starts a server, and `container` does so in Podman or Docker.
- The server: `boot` chooses the tier; `server` forks, or `spawned` does without; `watch` and `usage` keep the limits.
- Confinement: `paths` lists what may be read; `kernel` with `seccomp`, or `portable`, enforces it.
  `detours` and `subprocesses` let ordinary work succeed inside it.
- The checker: `checker` runs a job in its `folders`, against a `clock`. Plain checks run in a `scope`, where `asserts`
  notes what they saw; `suites` drives `unittests` or `pytests`. `show` and `answers` put values into words.
- Apart: `remote` reaches a `candidate` through `control`, and `wire` carries the values.
- Together: `tricks` catches the usual ways to fake a pass.
- Either way, `loading` makes a module of the code, `coverage` counts its lines, and `console` lets a user try it.
"""
