"""The machinery under sandbox.py. Three processes take part in a check:

    server ---- forks ----> checker  <-- calls and plain data -->  candidate
    (limits)                (assertions)                           (the code on trial)

- Outside: `launch` starts a server and talks to it, and `container` does so in Podman or Docker.
- The server: `boot` chooses the tier; `server` forks, or `spawned` does without; `watch` and `usage` keep the limits.
- Confinement: `paths` lists what may be read; `kernel` with `seccomp`, or `portable`, enforces it.
- The checker: `checker` runs the checks in a `scope`, `asserts` notes what they saw, and `show` puts it in words.
- The candidate: `candidate` runs the code. `coverage` counts its lines and `console` lets a user try it.
- Between the two: `link` is the conversation, `wire` its format, `values` what is copied, `mirrors` what is not,
  and `streams` speeds up long iterations.
"""
