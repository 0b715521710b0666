"""What retrying is for."""


class Setback(Exception):
    """A fault that may pass. `busy` means that the service itself asked for another try."""

    def __init__(self, reason: str, *, busy: bool = False, wait: float = 0.0) -> None:
        super().__init__(reason)
        self.busy, self.wait = busy, wait
