"""A project through the library, with a model that records what it is sent."""

import unittest

import main
from parts.cli.watcher import Watcher
from parts.models.chat import Reply
from parts.workspace.snapshot import Project
from sandbox import Sandbox
from tasks import Brief, Task
from tests.parts.workspace.projects import CART, FAULTY, FIX, encoded


class Scripted(Watcher):
    name, source = "scripted", "live"

    def __init__(self, local=True, **replies):
        self.local, self.replies, self.prompts, self.told = local, replies, [], set()

    def quoting(self, paths):
        self.told.update(paths)

    def ask(self, request, on_text=None, enough=None):
        self.prompts.append((request.prompt, set(self.told)))
        return Reply(self.replies.get(request.role, ""))


def solve(files, model, description=""):
    with Sandbox() as box:
        return main.solve(
            Task(Brief("x", description, project=Project(files=encoded(files)))), model, box, watcher=model
        )


class Library(unittest.TestCase):
    def test_the_user_is_told_of_files_before_a_remote_model_sees_them(self):
        remote, local = Scripted(False, engineer=FIX), Scripted(engineer=FIX)
        for model in (remote, local):
            self.assertEqual(solve(FAULTY, model)["files"], {"shop/cart.py": CART})
        prompt, told = remote.prompts[0]
        self.assertLessEqual({"shop/cart.py", "tests/test_cart.py", *(path for path in FAULTY if path in prompt)}, told)
        self.assertEqual(local.told, set())

    def test_the_architect_picks_from_an_outline_of_a_large_module(self):
        big = "".join(f"def f{n}(x):\n    x += {n}\n    return x\n\n\n" for n in range(1000))
        model = Scripted(architect="f40", engineer="```python\ndef f40(x):\n    return -x\n```")
        result = solve({"big.py": big}, model, "Negate the fortieth")
        self.assertEqual(result["code"], big.replace("x += 40\n    return x", "return -x"))
        self.assertIn("x += 40\n", model.prompts[1][0])
        self.assertLess(sum(len(prompt) for prompt, _ in model.prompts), 3000)

    def test_placeholders_are_no_change(self):
        for files, code in (
            ({}, "# main.py\nimport os"),
            ({}, "# main.py\ndef f():\n    pass"),
            ({"a.py": "X = 1\n"}, "# a.py\ndef f():\n    ..."),
        ):
            self.assertIs(solve(files, Scripted(engineer=f"```python\n{code}\n```"), "Add f")["passed"], False, code)

    def test_a_new_program_from_an_empty_project(self):
        model = Scripted(
            architect="main.py: starts\nshop/db.py: load()",
            engineer="```python\n# shop/db.py\ndef load():\n    return []\n```\n"
            "```python\n# main.py\nfrom shop.db import load\nprint(load(), input())\n```",
        )
        result = solve({}, model, "A shop")
        self.assertEqual((result["passed"], set(result["files"])), (None, {"main.py", "shop/db.py"}))
        self.assertIn("shop/db.py: load()", model.prompts[1][0])
