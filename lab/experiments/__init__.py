"""What `compare`, `report` and `rate` share.

    plan -> runner -> store -> summary (with stats) -> tables -> the terminal, page and sheet
"""
