"""Settings from a TOML file."""

import tomllib
from pathlib import Path
from typing import Any

from streamclust.errors import InputError

_EXAMPLES = {
    "algorithms": '["hybrid", "stc"]',
    "query": '"jaguar"',
    "window": '"6h"',
    "language": '"de"',
    "stop_words": '["reuters", "update"]',
    "banned_labels": '["breaking news"]',
    "synonyms": '{ car = "automobile" }',
    "granularity": "1.5",
    "phrase_words": "4",
    "clusters": "12",
    "similarity": '"dice"',
    "semantic": "true",
    "model": '"sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"',
    "stemmer": '"ngrams"',
    "side_fields": '["author", "domain"]',
}
"""Each setting, with a value of the type that it takes."""


def read_settings(path: Path) -> dict[str, Any]:
    """Return the file's values by the names of `Settings`, with their types checked."""
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path after --settings.") from error
    except ValueError as error:
        raise InputError(f"{path}: {error}. A settings file is TOML, saved as UTF-8.") from error
    values = {}
    for key, value in table.items():
        name = key.lower().replace("-", "_")
        if name not in _EXAMPLES:
            name += "s"  # as the options spell it: algorithm, stop-word, synonym
        if name not in _EXAMPLES:
            raise InputError(f"{path}: there is no setting {key!r}. Use {', '.join(_EXAMPLES)}.")
        example = f"{name} = {_EXAMPLES[name]}"
        wanted = type(tomllib.loads(example)[name])
        if wanted is list and isinstance(value, str):
            value = [value]
        elif name == "window" and isinstance(value, int):
            value = str(value)
        elif wanted is float and type(value) is int:
            value = float(value)
        words = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
        if type(value) is not wanted or not all(isinstance(word, str) for word in words):
            raise InputError(f"{path}: {key} has the wrong type of value. Write it as {example}")
        values[name] = value
    return values
