"""A steady stream, and a story to plant in it."""

import random

_SUBJECTS = ["Tomato seedlings wilt", "Violinist wins prize", "Roof chimney leak", "Piano tuning lessons"]


def _words(chance, letters):
    return " ".join("".join(chance.choices("bdgklmnprt", k=letters)).join("aou") for _ in range(3))


def steady(count, seed=0):
    return random.Random(seed).choices(_SUBJECTS, k=count)


def ferries(count, start=0, author=None, letters=4):
    """Snippets on one story that are no copies of each other. With few `letters`, their other words recur."""
    return [
        {
            "id": f"f{n}",
            "text": f"Ferry crossing cancelled: {_words(random.Random(n), letters)}",
            "url": f"https://example.org/{n}",
            "time": 1_700_000_000 + n,
            "fields": author and {"Author": author(n)},
        }
        for n in range(start, start + count)
    ]
