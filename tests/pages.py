"""Reads what a report wrote, as a browser or a spreadsheet would."""

import csv
from html.parser import HTMLParser
from pathlib import Path

HOSTILE = '"\'><script>alert(1)</script><img src=x onerror=y></title></pre>&amp;\x1b[2J\ud800'


class Page(HTMLParser):
    """A page as a browser would take it: its `text`, and `elements` as (name, attributes)."""

    def __init__(self, source):
        super().__init__()
        self.text, self.elements = "", []
        self.feed(source if isinstance(source, str) else source.read_text(encoding="utf-8"))

    def handle_starttag(self, name, attributes):
        self.elements.append((name, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def values(self, attribute):
        return [attributes[attribute] for _, attributes in self.elements if attribute in attributes]

    def active(self):
        """Whatever could run or fetch."""
        return [name for name, attributes in self.elements if name in ("script", "img", "link", "iframe", "object")
                or any(key.startswith(("on", "src")) for key in attributes)]


def sheet(folder):
    with open(Path(folder) / "results.csv", newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))
