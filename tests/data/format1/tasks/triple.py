def scale(x):
    """Multiply x by 3.

    >>> scale(1)
    3
    """

assert scale(4) == 12
assert scale(-1) == -3
