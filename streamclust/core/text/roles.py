"""What a function word does in a sentence, such as negating it."""

from streamclust.core.kernels.jit import kernel, subroutine
from streamclust.core.kernels.maps import find
from streamclust.core.kernels.tables import Array
from streamclust.core.text.characters import text_key

ROLE_LISTS = "negations", "auxiliaries", "particles", "vague"
NEGATION, AUXILIARY, PARTICLE, VAGUE = (1 << n for n in range(len(ROLE_LISTS)))
FIRST_ROLE_LIST = 56
"""Its bit among those of all word lists."""
ANY_ROLE = (1 << len(ROLE_LISTS)) - 1


@kernel
def roles_in(lists: int) -> int:
    """From a bit for each word list that holds a word."""
    return lists >> FIRST_ROLE_LIST & ANY_ROLE


@subroutine
def role_at(lists: Array, characters: Array, text: Array, start: int, end: int) -> int:
    return roles_in(lists[find(lists, text_key(characters, text, start, end))].value)
