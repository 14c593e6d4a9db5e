def scale(x):
    return x * 3
