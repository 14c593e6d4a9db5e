"""The one pool of threads. Events set the order of things, never the clock."""

import itertools
import threading
import unittest
from unittest import mock

from lab import pool
from lab.pool import Pool


class Pools(unittest.TestCase):
    def test_answers_come_in_order_or_as_they_finish(self):
        for way, expected in ((Pool.in_order, [0, 1, 2]), (Pool.as_finished, [1, 2, 0])):
            idle, last = threading.Event(), threading.Event()

            def work(item, idle=idle, last=last):
                if item == 2:
                    last.set()
                return item if item or idle.wait(30) else None

            with Pool(work, range(3), 2, tick=lambda idle=idle, last=last: last.is_set() and idle.set()) as threads:
                self.assertEqual(list(way(threads)), expected)

    def test_a_slow_item_bounds_how_far_the_others_run_ahead(self):
        begun, idle = [], threading.Event()

        def work(item):
            begun.append(item)
            return item or (idle.wait(30) and len(begun))

        with mock.patch.object(pool, "MOST_AHEAD", 5), Pool(work, range(50), 8, idle.set) as threads:
            first, *rest = threads.in_order()
        self.assertLessEqual(first, 5)
        self.assertEqual(rest, list(range(1, 50)))

    def test_a_fault_of_the_work_or_the_stream_reaches_the_caller(self):
        for work, items in ((lambda item: 1 / item, itertools.count(-3)), (str, (1 / item for item in (1, 0)))):
            with self.assertRaises(ZeroDivisionError), Pool(work, items, 3) as threads:
                list(threads.in_order())

    def test_ctrl_c_waits_for_no_work_and_begins_no_more(self):
        release, begun = threading.Event(), []

        def work(item):
            begun.append(threading.current_thread())
            release.wait(30)

        interrupt = mock.Mock(side_effect=KeyboardInterrupt)
        with self.assertRaises(KeyboardInterrupt), Pool(work, range(9), 1, lambda: begun and interrupt()) as threads:
            list(threads.as_finished())
        self.assertTrue(begun[0].is_alive())
        release.set()
        begun[0].join(30)
        self.assertEqual(len(begun), 1)
