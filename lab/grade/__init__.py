"""`grade`: judges code that was written elsewhere, either a model's samples or a class's submissions.

    samples.py      reads samples              submissions.py  reads a class's folder
    scoring.py      grades them                marking.py      grades it, with demonstrations.py
    grades.py       results.jsonl, pass@k      marks.py        the table, results.csv and report.html
"""

from lab.grade.command import add_arguments, run

__all__ = ["add_arguments", "run"]
