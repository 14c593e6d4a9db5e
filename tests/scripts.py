"""Model-written replies for the built-in slugify, with which tests and benchmarks script a model."""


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
