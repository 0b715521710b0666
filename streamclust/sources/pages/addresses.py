"""Which links can be fetched, and which network addresses are public."""

from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from yarl import URL

_LONGEST_LINK = 4096
_GLOBAL_UNICAST = ip_network("2000::/3")
_TRANSLATED = ip_network("64:ff9b::/96")
_SPECIAL = tuple(map(ip_network, ("192.0.0.0/24", "168.63.129.16/32", "2002::/16", "3fff::/20")))
"""What some Python releases call global, and the address at which Azure serves its own machines."""


def is_public(host: str) -> bool:
    """Whether this is a unicast address of the open internet. Any unusual spelling of one is not."""
    try:
        address = ip_address(host)
    except ValueError:
        return False
    if isinstance(address, IPv6Address):
        if address.ipv4_mapped or address in _TRANSLATED:
            address = IPv4Address(address.packed[-4:])
        elif address not in _GLOBAL_UNICAST:
            return False
    return address.is_global and not address.is_multicast and not any(address in each for each in _SPECIAL)


def as_link(text: str, base: URL | None = None) -> URL | None:
    """The web address that the text stands for, if any, without its login and fragment."""
    if len(text) > _LONGEST_LINK:
        return None
    try:
        url = URL(text.strip())
        url = base.join(url) if base else url
        if url.scheme in ("http", "https") and url.host and url.port:
            return url.with_user(None).with_fragment(None)
    except ValueError:
        pass
    return None


def site_of(url: URL) -> tuple[str, int | None]:
    """A site is a host, with or without www, and a port. The usual ports of http and https count as one."""
    return (url.raw_host or "").removeprefix("www."), None if url.is_default_port() else url.port
