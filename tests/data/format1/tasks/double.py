def scale(x):
    """Multiply x by 2.

    >>> scale(1)
    2
    """

assert scale(4) == 8
assert scale(-1) == -2
