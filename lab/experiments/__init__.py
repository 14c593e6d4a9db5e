"""What `compare`, `report` and `rate` share.

    subjects and lineup -> plan -> runner -> store -> summary (with stats) -> wording -> the terminal, page and sheet
"""
