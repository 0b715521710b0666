"""What a function word does in a sentence, such as negating it."""

import functools

from streamclust.core.kernels.jit import subroutine
from streamclust.core.kernels.maps import find, new_map
from streamclust.core.kernels.tables import Array
from streamclust.core.text.characters import text_key
from streamclust.core.text.detection import mark_texts
from streamclust.core.text.languages import word_list

_ROLES = "negations", "auxiliaries", "particles", "vague"
NEGATION, AUXILIARY, PARTICLE, VAGUE = (1 << n for n in range(len(_ROLES)))


@functools.cache
def word_roles() -> Array:
    """The rows of a map from a word's `text_key` to its roles. They are read-only, and shared."""
    roles = new_map(2048)
    for bit, name in enumerate(_ROLES):
        mark_texts(roles, word_list(name), 1 << bit)
    roles.rows.flags.writeable = False
    return roles.rows


@subroutine
def role_at(roles: Array, characters: Array, text: Array, start: int, end: int) -> int:
    return roles[find(roles, text_key(characters, text, start, end))].value
