"""Which of a record's fields hold its text, title, id, url and time."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

from streamclust.core.records import lookup
from streamclust.errors import InputError
from streamclust.sources.time_column import holds_times

Row = dict[str, Any]


class FieldNames(NamedTuple):
    """Field names or dotted paths. Each one left as None is found by its usual names."""

    text: str | None = None
    title: str | None = None
    id: str | None = None
    url: str | None = None
    time: str | None = None


_USUAL_NAMES = {
    "text": """fulltext text snippet body content contenttext contenthtml description abstract summary
        selftext storytext commenttext message question comment comments review reviewtext tweet tweettext
        post feedback excerpt details document sentence utterance caption
        beschreibung inhalt nachricht texte contenu texto contenido descripción
        descrição testo tekst текст""",
    "title": """title headline subject heading storytitle shortdescription
        titel betreff titre sujet título titulo asunto titolo заголовок""",
    "id": """idstr id guid uuid uid objectid docid documentid ticketid tweetid postid articleid messageid
        commentid reviewid issuekey key""",
    "url": "url link href permalink htmlurl weburl uri",
    "time": """timestamp timestampms datetime time ts published publishedat publisheddate pubdate datepublished
        publicationdate createdat created createdutc createdati createddate datecreated creationdate
        createddatetime postedat submittedat recordeddate date updated updatedat modified datum zeit fecha дата""",
}
_RANKS = {
    name: (role, rank) for role, names in _USUAL_NAMES.items() for rank, name in enumerate(names.split())
}
_NODE_KINDS = frozenset(("type", "_type", "nodeType", "contentType", "insert"))
_NODE_TEXTS = frozenset(("value", "insert", "plain_text"))
_NODE_STYLES = frozenset(("attrs", "attributes", "marks", "markDefs", "annotations", "style", "link"))
_MOST_CATEGORIES = {"text": 12, "title": 2}
_LEAST_REPEATS = 3
_FEWEST_JUDGED = 4
_PROSE_WORDS = 3
_BODY_WORDS = 8
_LETTER = re.compile(r"[^\W\d_]")
_WORD = re.compile(r"(?<!\S)[^\W\d_]|[\u0e00-\u0e7f\u3040-\u9fff]{2}")


@lru_cache(maxsize=4096)
def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def role_of(name: str) -> str | None:
    """The role that a field of this name usually has, whatever its case and punctuation."""
    return _RANKS.get(_plain(name), (None,))[0]


def names_text(names: Iterable[str]) -> bool:
    """Whether one of the names is a usual one for a text or title."""
    return any(role_of(name) in ("text", "title") for name in names)


def as_text(value: object) -> str:
    """Spell a value as text. The parts of a list or object go on lines of their own."""
    if isinstance(value, dict):
        return _object_text(value)
    if isinstance(value, list) and {str, dict} <= set(map(type, value)):  # plain runs between styled ones
        return _children_text(value)
    if isinstance(value, list):
        return "\n".join(filter(None, map(as_text, value)))
    return "" if value is None else str(value)


def _object_text(node: Row) -> str:
    """An object that names its text, or is a node of rich text, gives its words and not its structure."""
    parts = {key: part for key, part in node.items() if isinstance(part, str | list | dict)}
    is_node = not _NODE_KINDS.isdisjoint(parts)
    if not is_node and not names_text(map(str, parts)):
        return as_text(list(parts.values()))
    texts = []
    for key, part in parts.items():
        named = key in _NODE_TEXTS or names_text([str(key)])
        if named or (" " in part if isinstance(part, str) else is_node and key not in _NODE_STYLES):
            texts.append(_children_text(part) if is_node and isinstance(part, list) else as_text(part))
    return "\n".join(dict.fromkeys(filter(None, texts)))


def _children_text(children: list[Any]) -> str:
    """Runs of text join as they are, since a style may change in the middle of a word."""
    pieces = []
    for child in children:
        is_run = isinstance(child.get("text", child.get("value")) if isinstance(child, dict) else child, str)
        pieces.append(as_text(child) if is_run else f"\n{as_text(child)}\n")
    return re.sub(r"\n+", "\n", "".join(pieces)).strip("\n")


def has_letters(values: Iterable[object]) -> bool:
    return any(isinstance(value, str | list | dict) and _LETTER.search(as_text(value)) for value in values)


def has_value(fields: object, spelled: str) -> bool:
    """Whether a field at any depth, spelled as an id is, is this."""
    if isinstance(fields, Mapping | list):
        parts = fields.values() if isinstance(fields, Mapping) else fields
        return any(has_value(part, spelled) for part in parts)
    return as_text(fields).strip() == spelled


def column(rows: Sequence[Row], paths: Sequence[str]) -> list[Any]:
    """Each row's value at the first of the paths where it has one."""
    if not paths:
        return [None] * len(rows)
    path = paths[0]
    values = [lookup(row, path) for row in rows] if "." in path else [row.get(path) for row in rows]
    if paths[1:] and None in values:
        return [b if a is None else a for a, b in zip(values, column(rows, paths[1:]), strict=True)]
    return values


def choose_fields(rows: Sequence[Row], wanted: FieldNames, name: str, by_look: bool) -> dict[str, list[str]]:
    """For each role, the paths that hold it in this sample, best first. A role may have none.

    With `by_look`, a field of prose can be the text whatever its name.
    """
    kinds = set(map(type, chain.from_iterable(row.values() for row in rows)))
    nested = any(issubclass(kind, dict) for kind in kinds)
    paths = list(dict.fromkeys(chain.from_iterable(map(paths_in, rows) if nested else rows)))
    given = {role: _spelling(path, paths) for role, path in wanted._asdict().items() if path}
    scope = _scope(rows, paths, given)
    chosen = {role: [given[role]] if role in given else [] for role in FieldNames._fields}
    for role in chosen.keys() - given.keys():
        named = [path for path in paths if path not in given.values() and _role_in(scope, path) == role]
        named.sort(key=lambda path: (path.rpartition(".")[0] != scope, _RANKS[_plain(path.split(".")[-1])]))
        fits = {"text": has_letters, "title": has_letters, "time": holds_times}.get(role, _has_values)
        empty = [path for path in named if not _has_values(column(rows, [path]))]
        chosen[role] = [path for path in named if fits(column(rows, [path]))] + empty
    if chosen["id"][1:]:  # One that never changes is that of a field or a kind, not of the record.
        chosen["id"].sort(key=lambda path: _is_category(column(rows, [path]), 1))
    if "text" not in given:
        _pass_over_categories(rows, chosen, given, name if by_look else None)
    summaries = [path for path in chosen["text"][1:] if _plain(path.split(".")[-1]) == "summary"]
    if summaries and not chosen["title"]:  # as in issue trackers, above a description
        chosen["title"] = summaries
        chosen["text"] = [path for path in chosen["text"] if path not in summaries]
    if by_look and "text" not in given and not has_letters(column(rows, chosen["text"])):
        taken = {path for found in chosen.values() for path in found}
        titled = has_letters(column(rows, chosen["title"]))
        chosen["text"][:0] = _prose(rows, taken, titled, name)
    return chosen


def _pass_over_categories(
    rows: Sequence[Row], chosen: dict[str, list[str]], given: Mapping[str, str], name: str | None
) -> None:
    """Drop texts and titles that only repeat a few values, such as a survey's question, in favour of prose.

    With the input's `name`, prose under any name counts.
    """
    named = {path: role for role in _MOST_CATEGORIES if role not in given for path in chosen[role]}
    categories = {p for p, role in named.items() if _is_category(column(rows, [p]), _MOST_CATEGORIES[role])}
    if not categories:
        return
    texts, titles = ([path for path in chosen[role] if path not in categories] for role in _MOST_CATEGORIES)
    if name and not has_letters(column(rows, texts)):
        taken = {path for found in chosen.values() for path in found}
        taken |= {key for key in set[str]().union(*rows) if _is_category(column(rows, [key]), 2)}
        # Short values, such as people's names, displace a constant and nothing else.
        constant = all(_is_category(column(rows, [path]), 1) for path in categories)
        least = _PROSE_WORDS / 2 if constant else _PROSE_WORDS
        texts[:0] = _prose(rows, taken, has_letters(column(rows, titles)), name, least)
    prose, former = column(rows, texts), column(rows, chosen["text"][:1])
    # A log's dozen messages say more than a field that only its errors fill.
    is_enough = _is_category(former, 2) or sum(map(bool, prose)) * 2 >= sum(map(bool, former))
    if is_enough and has_letters(prose):
        chosen["text"], chosen["title"] = texts, titles


def _is_category(values: Sequence[object], most: int) -> bool:
    if len({value for value in values[: most + 1] if value and type(value) is str}) > most:
        return False
    texts = list(filter(None, map(as_text, values)))
    kinds = len(set(texts))
    return 0 < kinds <= most and len(texts) >= max(_LEAST_REPEATS * kinds, _FEWEST_JUDGED)


def list_fields(rows: Iterable[Row]) -> str:
    names = list(dict.fromkeys(key for row in rows for key in row))
    return ", ".join(repr(key[:40]) for key in names[:30]) + (", ..." if names[30:] else "")


def _has_values(values: Iterable[object]) -> bool:
    return any(value not in (None, "") for value in values)


def paths_in(row: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    for key, value in row.items():
        yield prefix + key
        if isinstance(value, dict) and prefix.count(".") < 2:
            yield from paths_in(value, f"{prefix}{key}.")


def _spelling(path: str, paths: Sequence[str]) -> str:
    return path if path in paths else next((p for p in paths if p.casefold() == path.casefold()), path)


def _scope(rows: Sequence[Row], paths: Sequence[str], given: Mapping[str, str]) -> str:
    """The outermost object with a text or title. The url or id of another, such as `user`, is not ours."""
    holders = [given[role] for role in ("text", "title") if role in given] or [
        path for path in paths if names_text(path.split(".")[-1:]) and _holds_text(column(rows, [path]))
    ]
    return min(holders, key=lambda path: path.count("."), default="").rpartition(".")[0]


def _holds_text(values: Sequence[object]) -> bool:
    """An object with a text of its own is the record, even under a name such as `tweet`."""
    objects = (value for value in values if isinstance(value, dict))
    return has_letters(values) and not names_text(k for o in objects for k, v in o.items() if type(v) is str)


def _role_in(scope: str, path: str) -> str | None:
    parent, _, key = path.rpartition(".")
    return role_of(key) if parent in (scope, "") and path != scope else None


def _is_words(value: object) -> bool:
    parts = value if isinstance(value, list) else [value]
    return bool(value) and all(isinstance(part, str) for part in parts)


def _prose(
    rows: Sequence[Row], taken: set[str], titled: bool, name: str, least: float = _PROSE_WORDS / 2
) -> list[str]:
    """Find the text by its look, where no name gives it away."""
    words = {}
    # A lone object with prose further down is more likely an error reply than a record.
    paths = dict.fromkeys(
        path for row in rows for path in (paths_in(row) if rows[1:] and not titled else row)
    )
    for path in (path for path in paths if path not in taken):
        values = list(filter(_is_words, column(rows, [path])))
        if texts := {as_text(value)[:2000] for value in values}:
            # A category repeats, so its words count once.
            words[path] = sum(len(_WORD.findall(text)) for text in texts) / len(values)
    most = max(words.values(), default=0)
    if most < (_BODY_WORDS if titled else least):
        return []
    rivals = [path for path, count in words.items() if count >= max(most / 3, min(most, _PROSE_WORDS))]
    if len(rivals) > 1 and not titled:
        raise InputError(
            f"{name}: the text could be in {' or '.join(map(repr, rivals))} "
            f"(found: {list_fields(rows)}). Name one with --text-field."
        )
    return rivals if len(rivals) == 1 else []
