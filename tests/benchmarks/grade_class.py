"""Times `grade` on a made-up class, as a whole process.

    python -m tests.benchmarks.grade_class [--students 300] [--keep FOLDER]

No two files are alike. A third are wrong, half end in a demonstration, and a fifth lie in a sub-folder.
"""

import argparse
import random
import tempfile
from pathlib import Path

from tests.benchmarks.grade_peers import ours

WORK = '''"""Homework 3, by student {number}."""

VALUES = {{"I": 1, "V": 5, "X": 10, "L": 50, "C": 100, "D": 500, "M": 1000}}


def roman_to_int(numeral):
    total_{number} = 0
    for index, letter in enumerate(numeral):
        value = VALUES[letter]
        if index + 1 < len(numeral) and value < VALUES[numeral[index + 1]]:
            total_{number} -= value
        else:
            total_{number} += value
    return total_{number}
'''
MISTAKES = [("-=", "+="), ("index + 1 < len(numeral) and ", ""), ("else:", "else"), ("return ", "print(0); "),
            ('"M": 1000', '"M": 100')]
ENDINGS = ['print(roman_to_int(input("Numeral? ")))\n', 'print(roman_to_int("XIV"))\ninput("Press Enter")\n',
           'if __name__ == "__main__":\n    print(roman_to_int(input()))\n']


def hand_in(folder, students):
    draw = random.Random(0)
    for number in range(1, students + 1):
        code = WORK.format(number=number)
        code = code.replace(*draw.choice(MISTAKES)) if draw.random() < 1 / 3 else code
        code += f"\n\n{draw.choice(ENDINGS)}" if draw.random() < 1 / 2 else ""
        path = folder / (f"student {number}/hw3.py" if draw.random() < 1 / 5 else f"student {number}.py")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(code, encoding="utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--students", type=int, default=300)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="a new folder for the class and its reports")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = args.keep or Path(name)
        hand_in(folder / "class", args.students)
        seconds = [ours(folder / "class", "--task", "roman_to_int", "--out", folder / str(turn)) for turn in range(3)]
    print(f"{args.students:,} submissions: " + ", ".join(f"{taken:.2f} s" for taken in seconds))


if __name__ == "__main__":
    main()
