"""Starts an installed threehats. No other file knows how it was installed.

pip puts the whole tree inside one `threehats` folder, so that site-packages gains no module called
`main` or `tasks`. With that folder first on the path, the plain imports work as they do in a copy.
"""

from __future__ import annotations

import os
import sys


def launch() -> int:
    sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    import main

    return main.main()
