from pangrad.core.errors import ShapeError


def save(callback=None):
    if callback:
        callback()
    raise ShapeError("shapes differ")


def heavy():
    return 1 / 0
