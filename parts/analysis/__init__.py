"""What metrics.py stands on: reading Python without running it.

- Reading, for every room: `syntax` parses and walks, `statements` says what code binds and uses, and `packages`
  what it imports.
- Measuring: `lines`, `shape`, `spelling` (Halstead's operators and operands) and `lint` fill an `entry`.
- Judging: `credibility` scores an entry, with the findings of the real `linters` if they are asked for.
"""
