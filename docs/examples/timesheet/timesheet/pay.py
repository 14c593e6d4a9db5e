"""What a shift earns."""

import json
from pathlib import Path

from timesheet.clock import shift_minutes

RATES = json.loads(Path(__file__).with_name("rates.json").read_text())


def pay(job, start, end):
    return RATES[job] * shift_minutes(start, end) / 60
