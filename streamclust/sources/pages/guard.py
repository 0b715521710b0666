"""Keeps connections that a link asked for away from private and local addresses."""

import socket
from collections.abc import Callable
from typing import Any

import aiohttp

from streamclust.sources.pages.addresses import is_public

PRIVATE = "it is at a private or local address, which needs --allow-private"


class AddressGuard:
    """Judges the very address that is dialled, however it was spelled, resolved or redirected to."""

    def __init__(self, admits: Callable[[bool], bool]) -> None:
        """`admits` is told whether an address is private, and says whether to dial it."""
        self._admits = admits
        self.refused = False
        """Whether the latest address was turned down."""

    def connector(self) -> aiohttp.TCPConnector:
        return aiohttp.TCPConnector(socket_factory=self._open)

    def _open(self, target: Any) -> socket.socket:
        family, kind, protocol, _, (address, *_) = target
        self.refused = not self._admits(not is_public(address))
        if self.refused:
            raise PermissionError
        return socket.socket(family, kind, protocol)
