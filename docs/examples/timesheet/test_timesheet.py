import unittest

from timesheet.clock import shift_minutes, to_minutes
from timesheet.pay import pay


class TimesheetTests(unittest.TestCase):
    def test_a_time(self):
        self.assertEqual(to_minutes("09:30"), 570)

    def test_a_day_shift(self):
        self.assertEqual(shift_minutes("09:00", "17:30"), 510)

    def test_a_night_shift(self):
        self.assertEqual(shift_minutes("22:00", "06:00"), 480)

    def test_a_days_pay(self):
        self.assertEqual(pay("cook", "09:00", "17:00"), 144)

    def test_a_nights_pay(self):
        self.assertEqual(pay("porter", "23:00", "01:00"), 30)
