def is_leap(year: int) -> bool:
    """Return whether the year is a leap year in the Gregorian calendar.

    >>> is_leap(2024)
    True
    """


assert is_leap(1900) is False
assert is_leap(2000) is True
assert is_leap(2019) is False
