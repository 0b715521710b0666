"""From the bytes of a request to cluster one query's results to those of its answer. It runs in the pool."""

from time import perf_counter
from typing import Any

import orjson

from streamclust.clusterer import Clusterer
from streamclust.errors import InputError
from streamclust.server.bodies import read_records
from streamclust.server.uploads import naming_parameters
from streamclust.sources.fields import FieldNames
from streamclust.sources.formats.json_values import TOO_DEEP, describe, parse_values, unpack
from streamclust.sources.formats.json_wrappers import flat_hit
from streamclust.sources.ids import IdLedger
from streamclust.sources.protocol import Batch

_Kind = tuple[str, tuple[type, ...]]
_STRING: _Kind = "a string", (str,)
_STRINGS: _Kind = "a list of strings", (list, str)
_WHOLE: _Kind = "a whole number", (int,)
_SETTINGS: dict[str, _Kind] = {
    "query": _STRING,
    "algorithm": _STRING,
    "language": _STRING,
    "granularity": ("a number", (int, float)),
    "stop_words": _STRINGS,
    "banned_labels": _STRINGS,
    "synonyms": ("an object of strings", (dict,)),
    "phrase_words": _WHOLE,
    "clusters": _WHOLE,
    "similarity": _STRING,
    "stemmer": _STRING,
    "side_fields": _STRINGS,
}
"""Those of `Clusterer` that suit a single job. A model is not among them: no request may fetch or read a file."""
FIELDS: dict[str, _Kind] = {
    "snippets": ("a list", (list,)),
    **_SETTINGS,
    **{f"{role}_field": _STRING for role in FieldNames._fields},
}
_EXAMPLE = '{"query": "jaguar", "snippets": [{"title": "…", "text": "…"}]}'


def _checked(body: bytes) -> dict[str, Any]:
    try:
        values = list(parse_values(body.decode("utf-8-sig")))
    except UnicodeDecodeError as error:
        raise InputError(f"The request is not UTF-8, at byte {error.start}. Encode it so.") from None
    except RecursionError:
        raise InputError(f"The request: {TOO_DEEP}") from None
    except ValueError as error:
        raise InputError(f"The request is not valid JSON ({describe(error)}). Repair it there.") from None
    if len(values) != 1 or not isinstance(values[0], dict) or values[0].get("snippets") is None:
        raise InputError(f"The request is not an object with snippets. Send JSON such as {_EXAMPLE}.")
    given = {name: value for name, value in values[0].items() if value is not None}
    for name, value in given.items():
        if name not in FIELDS:
            raise InputError(f"The request has an unknown field, {name[:40]!r}. Use {', '.join(FIELDS)}.")
        if type(value) not in FIELDS[name][1]:
            raise InputError(f"{name} is not {FIELDS[name][0]}. Make it one.")
    return given


def _read(given: dict[str, Any]) -> Batch:
    """Ids are those of a file: a result without one gets its position, and none replaces another."""
    names = FieldNames(*(given.get(f"{role}_field") for role in FieldNames._fields))
    hits = given["snippets"]
    if not any("_source" in name for name in names if name):
        hits = list(map(flat_hit, hits))
    records = unpack([hits], "The request, record {}".format).records
    try:
        return read_records(records, names, IdLedger())
    except InputError as error:
        raise InputError(naming_parameters(error)) from None


def answer(body: bytes) -> tuple[bytes, float, float]:
    """The report as JSON, and the seconds that reading and clustering took."""
    start = perf_counter()
    given = _checked(body)
    batch = _read(given)
    read = perf_counter()
    clusterer = Clusterer(**{name: given[name] for name in _SETTINGS.keys() & given})
    clusterer.engine.count_unfed("rejected", len(batch.rejected))
    clusterer.add_many(batch.snippets)
    report = clusterer.report() | {"rejected": [each._asdict() for each in batch.rejected]}
    return orjson.dumps(report), read - start, perf_counter() - read


def prepare() -> None:
    """Load what the default settings need."""
    answer(b'{"snippets": ["Ferry fares rise", "Ferry fares fall"]}')
