def clamp(x: float, low: float, high: float) -> float:
    """Limit x to the range low..high. Raise ValueError if low > high.

    >>> clamp(7, 0, 5)
    5
    """


assert clamp(-1, 0, 5) == 0
assert raises(ValueError, clamp, 1, 5, 0)
