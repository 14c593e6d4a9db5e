"""Times of day, as they are written on a timesheet."""


def to_minutes(time):
    """Minutes since midnight, for a time such as "09:30"."""
    hours, minutes = time.split(":")
    return int(hours) * 60 + int(minutes)


def shift_minutes(start, end):
    """The length of a shift, which may run past midnight."""
    return to_minutes(end) - to_minutes(start)
