def scale(x):
    return x + x
