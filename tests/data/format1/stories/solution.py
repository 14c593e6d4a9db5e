"""One program in parts. Import it, or run one part with `python solution.py NUMBER`."""

import sys

PART = sys.argv.pop(1) if __name__ == "__main__" and len(sys.argv) > 1 else None

# Part 1: book, borrow, member

def take(name):
    return 'book ' + name

if PART == '1':
    print(take('one'))

# Part 2: reserve, room, teacher

def take_2(name):
    return 'room ' + name

if PART == '2':
    print(take_2('one'))

if __name__ == "__main__" and PART not in ['1', '2']:
    print('Run one part with: python solution.py NUMBER')
    print('  1  book, borrow, member')
    print('  2  reserve, room, teacher')
