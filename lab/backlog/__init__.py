"""What the `cluster` and `stories` commands stand on.

    reading -> words -> vectors -> mixture -> grouping      a backlog to clusters
    building -> merging, renaming                           stories to one program
    recovery -> matching                                    a program back to stories
"""
