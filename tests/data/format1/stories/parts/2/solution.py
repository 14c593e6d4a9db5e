def take(name):
    return "room " + name


if __name__ == "__main__":
    print(take("one"))
