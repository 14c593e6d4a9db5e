"""Model-written replies with which tests and benchmarks script a model."""

import itertools

from tests.server import role_of


def block(code):
    return f"```python\n{code}\n```"


RIGHT = "import re\ndef slugify(title):\n    return '-'.join(re.sub(r'[^a-z0-9 -]', '', title.lower()).split())"
FITS_EXAMPLES = "import re\ndef slugify(title):\n    return re.sub(r'[^a-z0-9 ]', '', title.lower()).replace(' ', '-')"
WRONG = "def slugify(title):\n    return title"
EASY_TESTS = block("assert slugify('A B') == 'a-b'\nassert slugify('') == ''")
SHARP_TESTS = block("assert slugify('A B') == 'a-b'\nassert slugify(' a  b') == 'a-b'")


def team(*codes, tests=EASY_TESTS):
    return {"architect": ["Lower it, then split it."], "engineer": [block(code) for code in codes],
            "tester": [tests]}


def grower():
    """A model that writes a method for each story that it is shown, and one test for each step."""
    numbers = itertools.count()

    def reply(body):
        if role_of(body) == "architect":
            return "main.py: App"
        if role_of(body) == "tester":
            return block("from main import App\nassert App().story_0('a') == 1")
        methods = [f"    def story_{next(numbers)}(self, name):\n        self.names.append(name)\n"
                   "        return len(self.names)\n" for _ in range(body["messages"][-1]["content"].count("\n- "))]
        return block("# main.py\nclass App:\n    def __init__(self):\n        self.names = []\n\n" + "\n".join(methods))

    return reply
