"""Python's strings, unlike UTF-8, can hold half of a surrogate pair."""


def encodable(text: str) -> str:
    """With a question mark for each such half."""
    return text if text.isascii() else text.encode(errors="replace").decode()
