"""From the text in a board's rows, and the names given to clusters, to the labels that readers get."""

from collections.abc import Container, Iterable, Mapping

from streamclust.core.kernels.tables import Array
from streamclust.core.labels.board import LABEL_BYTES


def capitalised(phrase: str) -> str:
    """Start with a capital, unless the first word has its own, as iPhone has."""
    phrase = phrase if phrase.isprintable() and "  " not in phrase else " ".join(phrase.split())
    return phrase[0].upper() + phrase[1:] if phrase.partition(" ")[0].islower() else phrase


def label_texts(rows: Array) -> list[bytes]:
    """Of each row: its built-in label and runners-up, a line each."""
    texts: list[bytes] = rows["text"].copy().view(f"S{LABEL_BYTES}").ravel().tolist()
    return texts


def phrases_in(text: bytes) -> list[str]:
    return [capitalised(line) for line in text.decode().split("\n")[:-1]]


def stand_in(cluster_id: int) -> str:
    """The label of a cluster that has none."""
    return f"Topic {cluster_id}"


def distinct(label: str, cluster_id: int, taken: Container[str]) -> str:
    """With the id added, if the label is among the case-folded ones that are `taken`."""
    while label.casefold() in taken:
        label += f" ({cluster_id})"
    return label


def given_labels(own: Mapping[int, str], others: Iterable[tuple[int, str]]) -> dict[int, str]:
    """By id: the user's `own` name, or else the first of the `others` that is not empty. No two are alike."""
    given, taken = dict(own), {name.casefold() for name in own.values()}
    for id, name in others:
        if name and id not in given:
            given[id] = distinct(name, id, taken)
            taken.add(given[id].casefold())
    return given
