def scale(x):
    """Multiply x by 2."""

assert scale(4) == 8
