"""Which records a source has already delivered."""

from hashlib import blake2b

DIGEST_BYTES = 8
_KEPT = 200_000


def digest(*parts: object) -> bytes:
    text = "\0".join(map(str, parts))
    return blake2b(text.encode(errors="replace"), digest_size=DIGEST_BYTES).digest()


class Seen:
    """Remembers the latest 200,000 digests or more, and offers the latest `most_saved` to a cursor."""

    def __init__(self, saved: bytes, most_saved: int) -> None:
        self._log = bytearray(saved)
        self._most_saved = most_saved
        starts = range(0, len(saved), DIGEST_BYTES)
        self._recent = {saved[start : start + DIGEST_BYTES]: turn for turn, start in enumerate(starts)}
        self._older: dict[bytes, int] = {}
        self._turn = len(starts)

    def add(self, key: bytes) -> bool:
        """Return whether it is new. One that keeps coming back is never forgotten. O(1)."""
        turn = self._recent.get(key, self._older.get(key))
        if turn is None or self._turn - turn > self._most_saved // 2:
            if len(self._recent) >= _KEPT:
                self._older, self._recent = self._recent, {}
            self._recent[key] = self._turn
            self._turn += 1
            self._log += key
        return turn is None

    def save(self) -> bytes:
        del self._log[: max(0, len(self._log) - self._most_saved * DIGEST_BYTES)]
        return bytes(self._log)
