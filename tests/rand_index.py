"""How far two groupings agree: 1 if they are the same, 0 by chance."""

from collections import Counter
from math import comb


def adjusted_rand_index(truth, found):
    both, left, right = (sum(comb(count, 2) for count in Counter(labels).values())
                         for labels in (zip(truth, found), truth, found))
    chance = left * right / comb(len(truth), 2)
    return (both - chance) / ((left + right) / 2 - chance)
