def take(name):
    return "book " + name


if __name__ == "__main__":
    print(take("one"))
