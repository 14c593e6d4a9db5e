"""What the five top-level files stand on. Nothing in here imports them.

    agents.py    dialogue/ (prompts and replies), models/ (HTTP), workspace/ (a real project), transcript.py
    sandbox.py   box/ (confinement)
    metrics.py   analysis/ (lint too)
    tasks.py     taskfiles/
    main.py      cli/, results/ (reports)

All of them share errors.py, files.py, limits.py and terminal.py.
"""
