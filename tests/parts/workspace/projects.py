"""Small projects on disk, for the tests of this room."""

from tests import support

CART = '''\
"""A shopping cart."""

from shop.prices import price


class Cart:
    def __init__(self):
        self.items = {}

    def add(self, name, count=1):
        self.items[name] = self.items.get(name, 0) + count

    def total(self):
        return sum(price(name) * count for name, count in self.items.items())
'''
PRICES = """\
import json
from pathlib import Path


def price(name):
    return json.loads((Path(__file__).parent / "prices.json").read_text())[name]
"""
TESTS = """\
import unittest

from shop.cart import Cart
from shop.prices import price


class CartTests(unittest.TestCase):
    def test_price(self):
        self.assertEqual(price("tea"), 3)

    def test_empty(self):
        self.assertEqual(Cart().total(), 0)

    def test_total(self):
        cart = Cart()
        cart.add("tea", 2)
        self.assertEqual(cart.total(), 6)
"""
SHOP = {
    "shop/__init__.py": "",
    "shop/cart.py": CART,
    "shop/prices.py": PRICES,
    "shop/prices.json": '{"tea": 3}',
    "tests/test_cart.py": TESTS,
}
FAULTY = {**SHOP, "shop/cart.py": CART.replace("* count", "+ count")}
FIX = "```python\ndef total(self):\n    return sum(price(name) * count for name, count in self.items.items())\n```"


def write(root, files):
    for path, content in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(content if isinstance(content, bytes) else content.encode())
    return root


def made(test, files):
    return write(support.folder(test).resolve() / "project", files)


def contents(root):
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in root.rglob("*") if path.is_file()}


def encoded(files):
    return {path: text.encode() for path, text in files.items()}
