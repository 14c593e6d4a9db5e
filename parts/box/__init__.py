"""The machinery under sandbox.py. Three processes take part in a check:

    server ---- forks ----> checker  <-- calls and plain data -->  candidate
    (limits)                (assertions)                           (the code on trial)

Outside them, `launch` starts a server and talks to it. Inside, `server` forks and `watch` enforces
the limits; `kernel`, `seccomp` and `portable` confine; `checker` and `asserts` run the checks;
`candidate` runs the code; and `link`, `wire`, `values` and `mirrors` carry Python between the two.
"""
