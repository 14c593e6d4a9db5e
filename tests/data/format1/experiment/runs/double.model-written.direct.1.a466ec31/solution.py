def scale(x):
    return x + x + 0
